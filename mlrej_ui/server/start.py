"""The web application: Streamlit's pages, our routes, and the guard and the gate around both."""

import errno
import os
import socket
import sys
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from mlrej.errors import InputError
from mlrej.utils.folders import home_path, last_address, remember_address
from mlrej.utils.garbage import collect_seldom
from mlrej_ui import paths, terminal
from mlrej_ui.server import access, demo
from mlrej_ui.server.request_checks import Guard
from mlrej_ui.server.routes import account, annif, checking, files, gallery, images, review
from mlrej_ui.server.sign_in import Gate
from mlrej_ui.server.site import invitation_link, is_loopback, site

SHELL = paths.PACKAGE / "shell.py"
_COPY_CHECK_SECONDS = 30


def parts() -> dict[str, Any]:
    """The arguments of `st.App`. Streamlit's configuration must have been read."""
    base = site().base
    st.config.set_option("server.baseUrlPath", base.lstrip("/"))
    ours = [*annif.ROUTES, *checking.ROUTES, *files.ROUTES, *gallery.ROUTES]
    ours += [*images.ROUTES, *review.ROUTES]
    if site().mode != "demo":
        ours += account.ROUTES
    routes: list[BaseRoute] = [Mount(f"{base}/assets", StaticFiles(directory=paths.ASSETS))]
    routes += [Route(base + each.path, each.app, methods=each.methods) for each in ours]
    middleware = [Middleware(Guard), Middleware(Gate)]
    return {"script_path": SHELL, "routes": routes, "middleware": middleware, "lifespan": _running}


def serve(
    port: int | None = None,
    home: Path | None = None,
    browser: bool = True,
    host: str = "127.0.0.1",
    url: str | None = None,
    demo: bool = False,
) -> None:
    """Run the app until it is stopped."""
    from streamlit.web.bootstrap import load_config_options

    given = {"MLREJ_HOME": home, "MLREJ_URL": url, "MLREJ_DEMO": demo and "1"}
    os.environ.update({name: str(value) for name, value in given.items() if value})
    _check_free(host, port or 0)
    config = dict(_flattened(tomllib.loads(paths.CONFIG.read_text("utf-8"))))
    config |= {"server.headless": not browser, "server.address": host, "server.port": port}
    load_config_options(config)
    config["server.baseUrlPath"] = site().base.lstrip("/")
    st.App(**parts()).run(config=config)


def _check_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use, perhaps by another mlrej. "
                "Stop that program, or choose another port with --port."
            ) from error
        raise InputError(f"This machine cannot listen on {host}: {error.strerror}") from error


@asynccontextmanager
async def _running(app: st.App) -> AsyncIterator[None]:
    collect_seldom()
    with ExitStack() as stack:
        if site().mode == "demo":
            from mlrej.project.jobs import Job

            Job.most_at_once = demo.MOST_JOBS
            stack.enter_context(demo.visitors.hosted_in(home_path() / "demo"))
        else:
            stack.callback((stopped := threading.Event()).set)
            threading.Thread(target=_keep_safety_copies, args=[stopped], daemon=True).start()
        # Loading these while the browser loads its scripts brings the first page sooner.
        threading.Thread(target=import_module, args=["mlrej.project"], daemon=True).start()
        _announce()
        yield


def _keep_safety_copies(stopped: threading.Event) -> None:
    while not stopped.wait(_COPY_CHECK_SECONDS):
        access.Viewer().home.keep_safety_copies()


def _announce() -> None:
    """In place of Streamlit's welcome, which asks outside hosts for this machine's address."""
    url = _address()
    terminal.say(f"mlrej is running at {url}/ (stop it with Ctrl+C).")
    if site().mode == "demo":
        terminal.say("This is a demo: each visitor gets a temporary copy of the samples.")
    elif site().mode == "team":
        remember_address(url)
        terminal.say("Everyone must sign in.")
        if not any(each.role == "manager" for each in access.people().all()):
            command = f'mlrej people invite "YOUR NAME" --role manager --home "{home_path()}"'
            terminal.say(f"To get your own link, run: {command}")
    elif is_loopback(urlsplit(last_address(None) or url).hostname):
        remember_address(url)  # A team's address is worth more to a link than this one.
    if url.startswith("http:") and not is_loopback(st.get_option("server.address")):
        terminal.say("Plain HTTP can be read on the network. Put an HTTPS proxy in front.")
    if site().mode == "private" and not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=[_owners_link(url)], daemon=True).start()


def _owners_link(url: str) -> str:
    """The key lets the browser in even if the system will not say whose it is.

    Only Windows and macOS open a link without showing it to other accounts.
    """
    is_discreet = sys.platform in ("win32", "darwin")
    return invitation_link(url, access.OWNERS_KEY) if is_discreet else url


def _address() -> str:
    if site().origin:
        return site().origin + site().base
    host = st.get_option("server.address")
    if host in (None, "", "0.0.0.0", "::"):
        host = socket.gethostname()
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    host = f"[{host}]" if ":" in host else host
    return f"{scheme}://{host}:{st.get_option('server.port')}{site().base}"


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
