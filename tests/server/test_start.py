"""Both ways of starting are safe. The servers here cannot make any connection of their own."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from mlrej_ui.paths import ROOT
from mlrej_ui.server.people import People
from testkit.harness import Server

STREAMLIT = [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.port", "{port}"]
OTHER = "other.example"


@pytest.fixture
def start(tmp_path, monkeypatch):
    if sys.platform == "win32":
        pytest.skip("on Windows, the event loop needs a connection to itself")

    @contextmanager
    def start(command, *options, reached=""):
        (tmp_path / "reached").write_text("")
        with (
            (tmp_path / "said").open("w") as said,
            Server(
                tmp_path / "home",
                *options,
                command=command,
                cwd=tmp_path,
                stdin=subprocess.DEVNULL,
                stdout=said,
                stderr=said,
            ) as server,
        ):
            yield server
        assert set((tmp_path / "reached").read_text().split()) == set(reached.split())
        assert "mail" not in (tmp_path / "said").read_text().lower()

    # A user who has never run Streamlit, at a desktop whose browser does nothing.
    fresh = {"HOME": tmp_path, "DISPLAY": ":99", "BROWSER": "true", "REACHED": tmp_path / "reached"}
    paths = f"{Path(__file__).with_name('offline')}{os.pathsep}{ROOT}"
    for name, value in (fresh | {"PYTHONPATH": paths}).items():
        monkeypatch.setenv(name, str(value))
    return start


def tab(server, host=None, origin=None, **headers):
    """A WebSocket to our own server, whatever its Host header says."""
    return connect(
        f"ws://{host or '127.0.0.1'}:{server.port}/_stcore/stream",
        sock=socket.create_connection(("127.0.0.1", server.port)),
        origin=origin,
        additional_headers=headers,
        open_timeout=60,
    )


def sends_statistics(server):
    with tab(server) as page:
        page.send(BackMsg(rerun_script={"query_string": ""}).SerializeToString())
        while not (message := ForwardMsg.FromString(page.recv(60))).HasField("new_session"):
            pass
    return message.new_session.config.gather_usage_stats


@pytest.mark.parametrize("command", [None, STREAMLIT], ids=["mlrej", "streamlit"])
def test_the_default_is_for_this_computer_only(start, command):
    with start(command) as server:
        listening = psutil.Process(server.process.pid).net_connections()
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
        assert not sends_statistics(server)
        assert "default-src 'self'" in httpx.get(server.url).headers["content-security-policy"]
        for path in ("/", "/v1/projects", "/assets/base.css", "/_stcore/health"):
            assert httpx.get(server.url + path, timeout=60).status_code == 200
            for headers in (
                {"Host": OTHER},
                {"Host": f"127.0.0.1.{OTHER}"},
                {"Origin": f"http://{OTHER}"},
                {"Origin": "http://127.0.0.1:1"},
                {"Origin": "null"},
                {"X-Forwarded-For": "127.0.0.1"},
                {"Forwarded": "for=192.0.2.1"},
            ):
                assert httpx.get(server.url + path, headers=headers).status_code == 403, headers
        for wrong in ({"origin": f"http://{OTHER}"}, {"host": OTHER}, {"Via": "1.1 proxy"}):
            with pytest.raises(InvalidStatus), tab(server, **wrong):
                pass


@pytest.mark.parametrize(
    ("command", "options"),
    [
        (None, ["--host", "0.0.0.0"]),
        (STREAMLIT, ["--server.address", "0.0.0.0", "--server.headless", "true"]),
    ],
    ids=["mlrej", "streamlit"],
)
def test_beyond_loopback_everyone_signs_in(start, command, options):
    with start(command, *options) as server:
        for path in ("/", "/v1/projects"):
            assert httpx.get(server.url + path).status_code == 401
        token = {"Authorization": f"Bearer {People(server.home).invite('M', 'manager')}"}
        assert httpx.get(server.url, headers=token).status_code == 200
        with tab(server, **token) as page:
            assert page.ping().wait(60)
        for wrong in ({}, {"origin": f"http://{OTHER}", **token}):
            with pytest.raises(InvalidStatus), tab(server, **wrong):
                pass


def test_a_public_address_needs_sign_in_and_is_the_only_one_served(start, monkeypatch):
    monkeypatch.setenv("MLREJ_URL", "https://library.example/labels")
    with start(STREAMLIT) as server:
        token = {"Authorization": f"Bearer {People(server.home).invite('M', 'manager')}"}
        for headers, status in (
            ({}, 401),
            (token | {"Host": "library.example"}, 200),
            (token | {"Host": OTHER}, 403),
        ):
            for path in ("/", "/assets/base.css", "/api/me"):
                answer = httpx.get(f"{server.url}/labels{path}", headers=headers)
                assert answer.status_code == status
        # As from a proxy that does not pass the Host on.
        address = f"ws://127.0.0.1:{server.port}/labels/_stcore/stream"
        with connect(address, origin="https://library.example", additional_headers=token) as page:
            assert page.ping().wait(60)


def test_the_stubs_notice_streamlit_s_own_welcome(start):
    options = ["--server.address=0.0.0.0", "--server.headless=1", "--logger.hideWelcomeMessage=0"]
    with start(STREAMLIT, *options, reached="get_internal_ip get_external_ip"):
        pass


def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        command = [sys.executable, "-m", "mlrej_ui", "--port", str(port), "--no-browser"]
        environment = os.environ | {"MLREJ_HOME": str(tmp_path)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: Port {port} is in use")
