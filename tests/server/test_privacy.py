"""Other accounts on the same computer get in neither through the server nor through the files."""

import os
import socket
import stat
import sys
import time
from http.client import HTTPConnection

import httpx
import psutil
import pytest
from click.testing import CliRunner
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from mlrej.features.encoders import cache, encoder
from mlrej.project import Home, backup
from mlrej.utils.atomic import replacing
from mlrej_ui.cli import cli
from mlrej_ui.server import peers
from mlrej_ui.server.people import People
from testkit import corpus
from testkit.harness import Server
from tests.project.steps import add
from tests.server.accounts import NOBODY, as_nobody, needs_root, posix
from tests.server.test_faults import until
from tests.server.test_start import STREAMLIT


def strangers_socket(port, own_port=0):
    with as_nobody():
        made = socket.socket()
    made.bind(("127.0.0.1", own_port))
    made.connect(("127.0.0.1", port))
    return made


def status(connected, path, method="GET", body=None, **headers):
    client = HTTPConnection("127.0.0.1")
    client.sock = connected
    client.request(method, path, body, headers)
    answer = client.getresponse()
    answer.read()
    return answer.status


@needs_root
@pytest.mark.parametrize("command", [None, STREAMLIT], ids=["mlrej", "streamlit"])
def test_another_account_needs_an_invitation_and_the_owner_none(home, project, command):
    sync = f"/api/projects/{project.id}/sync"
    tag = '{"operations": [{"id": "one", "kind": "tag", "item": 302, "labels": ["art"]}]}'
    options = ["--server.headless=1"] if command else []
    with Server(home.path, *options, command=command) as server:
        with strangers_socket(server.port) as stranger:
            for path in ("/", "/v1/projects", "/assets/base.css", "/_stcore/host-config"):
                assert status(stranger, path) == 401
            assert status(stranger, "/join", "POST", "é".encode()) == 401
            assert status(stranger, sync, "POST", tag) == 401
            token = People(home.path).invite("Catalogue", "program")
            assert status(stranger, "/v1/projects", Authorization=f"Bearer {token}") == 200
            assert status(stranger, sync, "POST", tag, Authorization=f"Bearer {token}") == 403
        stream = f"ws://127.0.0.1:{server.port}/_stcore/stream"
        with pytest.raises(InvalidStatus), connect(stream, sock=strangers_socket(server.port)):
            pass
        assert not project.tags.last

        words = ["people", "invite", "Me", "--role", "manager", "--home", str(home.path)]
        address, token = CliRunner().invoke(cli, words).stdout.strip().split("#")
        cookie = httpx.post(address, content=token).headers["set-cookie"].split(";")[0]
        with strangers_socket(server.port) as invited:
            assert status(invited, "/", Cookie=cookie) == 200

        with socket.create_connection(("127.0.0.1", server.port)) as owner:
            assert status(owner, sync, "POST", tag) == 200
            assert project.tags.last == 1
            port = owner.getsockname()[1]
            # Closing without lingering frees the port at once.
            owner.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, b"\1" + bytes(7))
        with strangers_socket(server.port, port) as next_on_that_port:
            assert status(next_on_that_port, "/") == 401


_SYSTEM_SAYS_NOTHING = """
import pathlib, sys, types, webbrowser
from mlrej_ui.server import peers, start
peers.is_own = lambda *ends: False
start.sys = types.SimpleNamespace(platform="darwin")
webbrowser.open = pathlib.Path(sys.argv[2]).write_text
start.serve(int(sys.argv[1]))
"""


def test_the_browser_that_mlrej_opens_gets_in_where_the_system_says_nothing(tmp_path):
    command = [sys.executable, "-c", _SYSTEM_SAYS_NOTHING, "{port}", link := tmp_path / "link"]
    with Server(tmp_path / "home", command=command) as server, httpx.Client(timeout=60) as browser:
        refused = browser.get(server.url, headers={"Accept": "text/html"})
        assert (refused.status_code, "mlrej people invite" in refused.text) == (401, True)
        address, key = until(lambda: link.exists() and link.read_text()).split("#")
        browser.post(address, content=key).raise_for_status()
        assert browser.get(f"{server.url}/api/me").json() == {"person": "", "role": "manager"}


@pytest.fixture(params=["this system", "Windows", "macOS"])
def system(request, monkeypatch):
    def refuse(kind):
        raise psutil.AccessDenied

    if request.param != "this system":
        monkeypatch.setattr(peers, "_by_socket_table", peers._by_process)
    if request.param == "macOS":
        monkeypatch.setattr(psutil, "net_connections", refuse)


def test_each_system_knows_its_own_connection_while_it_is_open(system):
    with socket.create_server(("127.0.0.1", 0)) as listening:
        server = listening.getsockname()
        with socket.create_connection(server):
            accepted, client = listening.accept()
            if not any(each.laddr == client for each in psutil.Process().net_connections()):
                pytest.skip("this system does not say which process has a connection")
            assert peers.is_own(client, server)
            assert not peers.is_own(("127.0.0.2", client[1]), server)
        with accepted:
            assert not peers.is_own(client, server)


@needs_root
def test_each_system_knows_another_accounts_process(system):
    with socket.create_server(("127.0.0.1", 0)) as listening:
        server = listening.getsockname()
        script = f"exec 3<>/dev/tcp/127.0.0.1/{server[1]}; read <&3"
        with psutil.Popen(["bash", "-c", script], user=NOBODY):
            accepted, client = listening.accept()
            with accepted:
                assert not peers.is_own(client, server)


@pytest.mark.skipif(sys.platform != "linux", reason="IPv6 sockets reach IPv4 by default on Linux")
def test_a_client_with_an_ipv6_socket_is_known(system):
    with socket.create_server(("127.0.0.1", 0)) as listening:
        server = listening.getsockname()
        try:
            client = socket.create_connection(("::ffff:127.0.0.1", server[1]))
        except OSError:
            pytest.skip("this system has no IPv6")
        with client:
            assert peers.is_own(("127.0.0.1", client.getsockname()[1]), server)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@posix
def test_a_home_that_was_open_to_all_is_closed(home, project):
    (home.path / "projects" / "in.jsonl").unlink()
    for path in (home.path, home.path / "projects", project.folder):
        path.chmod(0o755)
    Home(home.path)
    assert mode(home.path) == mode(home.path / "projects") == mode(project.folder) == 0o700


@posix
def test_only_what_is_ours_is_closed_or_removed(project, tmp_path):
    hers = [tmp_path / "hers" / name for name in ("", "projects", "projects/thesis", "uploads/old")]
    for folder in hers:
        folder.mkdir(parents=True)
        folder.chmod(0o755)
        os.utime(folder, (0, 0))
    backup.pack(project, tmp_path / "a.mlrej")
    home = Home(hers[0])
    People(home.path).invite("Ann", "tagger")
    ours = [home.create("New").folder, home.restore(tmp_path / "a.mlrej").folder]
    ours += [home.uploads.receive("0" * 16, "a.csv").parent, home.path / "people.json"]
    assert [mode(path) & 0o077 for path in ours] == [0] * 4
    Home(home.path)
    assert [mode(folder) for folder in hers] == [0o755] * 4


@posix
@pytest.mark.parametrize("before", [0o600, 0o640, 0o664, 0o400])
def test_a_replaced_file_keeps_its_permissions(project, tmp_path, before):
    (path := tmp_path / "out").write_text("old")
    if os.geteuid() == 0:
        os.chown(path, NOBODY, NOBODY)
    path.chmod(before)
    os.utime(path, (0, 0))
    owner = path.stat().st_uid, path.stat().st_gid
    with replacing(path) as partial:
        assert mode(partial) == 0o600
    for write in (lambda: project.export("xlsx", path), lambda: backup.pack(project, path)):
        write()
        assert (mode(path), path.stat().st_uid, path.stat().st_gid) == (before, *owner)
        assert path.stat().st_mtime > time.time() - 3600


def test_erasing_a_project_erases_its_vectors_and_no_others(home, project, tmp_path, monkeypatch):
    monkeypatch.setattr(encoder, "user_cache_path", lambda name: tmp_path)
    add(other := home.create("Other"), corpus.records(5, seed=7))

    def vectors(of, mark):
        contents = (encoder.TextEncoder._content(item) for _, item in of.items.stream())
        return {encoder._key(content): mark * 100 for content in contents}

    kept, remembered = vectors(other, b"kept"), tmp_path / "embeddings" / f"{'a' * 32}-128.sqlite"
    label = {encoder._key(b"birds"): b"secret"}
    cache.EmbeddingCache(remembered).put(vectors(project, b"secret") | label | kept)
    home.delete(project)
    home.erase(project)
    assert b"secret" not in remembered.read_bytes()
    assert cache.EmbeddingCache(remembered).get(list(kept)) == kept
