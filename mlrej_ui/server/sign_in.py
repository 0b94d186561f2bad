"""Sign-in, asked of everything that the server answers: pages, files, routes and WebSockets."""

import asyncio
from secrets import token_hex

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mlrej.errors import MlrejError
from mlrej_ui.server import peers
from mlrej_ui.server.access import (
    NotSignedInError,
    Viewer,
    as_owner,
    identify,
    is_owners_key,
    remember,
)
from mlrej_ui.server.routes import refuse
from mlrej_ui.server.routes.account import sign_in_page
from mlrej_ui.server.site import site

_JOIN, _HEALTH = "/join", "/_stcore/health"
_FOR_PAGES = ("/_stcore/stream", "/_stcore/host-config")
_STREAMLITS_OWN = ("/_stcore/", "/media/", "/app/static/")
_WATCH_SECONDS = 1
_MOST_CONNECTIONS = 1000


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._connections: dict[int, tuple[peers.Address, bool]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _path(scope) == _HEALTH:
            await self._app(scope, receive, send)
        elif site().mode == "private" and await self._is_owner(scope):
            await self._app(as_owner(scope), receive, send)
        elif _path(scope) == _JOIN:
            await self._app(scope, receive, send)
        elif (viewer := _viewer(scope)) is None:
            await self._stranger(scope, receive, send)
        elif not _may_reach(viewer, _path(scope)):
            await refuse(scope, receive, send, 403, "Your role does not allow this.")
        elif scope["type"] == "websocket":
            await self._watched(viewer, scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _is_owner(self, scope: Scope) -> bool:
        if any(map(is_owners_key, HTTPConnection(scope).cookies.values())):
            return True
        # Another account may be next to use a port, so a connection is known not by its address
        # but by the object that the server made for that address, which is kept alive here.
        client = scope["client"]
        if (known := self._connections.get(id(client))) is None:
            known = client, await run_in_threadpool(peers.is_own, client, scope["server"])
            if len(self._connections) > _MOST_CONNECTIONS:
                self._connections.clear()
            self._connections[id(client)] = known
        return known[1]

    async def _stranger(self, scope: Scope, receive: Receive, send: Send) -> None:
        accepted = HTTPConnection(scope).headers.get("accept", "")
        if scope.get("method") != "GET" or "text/html" not in accepted:
            await refuse(scope, receive, send, 401, str(NotSignedInError()))
        elif site().mode != "demo":
            await sign_in_page(401)(scope, receive, send)
        else:
            welcome = remember(Response(), token_hex(16), scope["scheme"] == "https")

            async def send_with_cookie(message: Message) -> None:
                if message["type"] == "http.response.start":
                    cookie = (b"set-cookie", welcome.headers["set-cookie"].encode())
                    message["headers"] = [*message["headers"], cookie]
                await send(message)

            # Only the empty page, whichever address was asked for.
            page = {**scope, "path": f"{site().base}/"}
            await self._app(page, receive, send_with_cookie)

    async def _watched(self, viewer: Viewer, scope: Scope, receive: Receive, send: Send) -> None:
        """Run a WebSocket for only as long as its viewer keeps the access that it began with."""
        closed = False

        async def close_if_changed() -> None:
            nonlocal closed
            if not closed and _viewer(scope) != viewer:
                closed = True
                await send({"type": "websocket.close", "code": 1008})

        async def checked_receive() -> Message:
            message = await receive()
            if message["type"] == "websocket.receive":
                await close_if_changed()
            return {"type": "websocket.disconnect", "code": 1008} if closed else message

        async def checked_send(message: Message) -> None:
            if not closed:
                await send(message)

        async def watch() -> None:
            while not closed:
                await asyncio.sleep(_WATCH_SECONDS)
                await close_if_changed()

        watcher = asyncio.create_task(watch())
        try:
            await self._app(_starting_afresh(scope), checked_receive, checked_send)
        finally:
            watcher.cancel()


def _path(scope: Scope) -> str:
    return str(scope["path"]).removeprefix(site().base)


def _viewer(scope: Scope) -> Viewer | None:
    connection = HTTPConnection(scope)
    try:
        return identify(connection.cookies, connection.headers.get("authorization", ""))
    except MlrejError:
        return None


def _may_reach(viewer: Viewer, path: str) -> bool:
    """Our own routes name their roles. This covers those that come with Streamlit."""
    if viewer.role == "program":
        return path == "/v1" or path.startswith("/v1/")
    if path in _FOR_PAGES or not path.startswith(_STREAMLITS_OWN):
        return True
    return path.startswith("/media/") if viewer.visitor else viewer.role == "manager"


def _starting_afresh(scope: Scope) -> Scope:
    """Drop the ID of a session to resume: its buttons may be another person's, or role's."""
    headers = [
        (name, b",".join(value.split(b",")[:2]) if name == b"sec-websocket-protocol" else value)
        for name, value in scope["headers"]
    ]
    return {**scope, "headers": headers}
