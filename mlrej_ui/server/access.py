"""Who is asking, and what they may reach."""

import base64
import re
import secrets
import threading
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from starlette.responses import Response
from starlette.types import Scope

from mlrej.errors import MlrejError
from mlrej.utils.folders import home_path
from mlrej_ui.server import demo
from mlrej_ui.server.people import People, Role
from mlrej_ui.server.site import site

if TYPE_CHECKING:
    from mlrej.project import Home

_SIGNED_IN_SECONDS = 90 * 24 * 3600
_opening = threading.Lock()
OWNERS_KEY = secrets.token_hex(24)
"""Stands for the account that runs a private server, until the server stops."""
_INVITED = "You are not signed in. Open your invitation link, or ask for a new one."
_NOT_THE_OWNER = (
    "This mlrej was started by another account on this computer. If it is yours, open the link "
    'that this command prints: mlrej people invite "Your name" --role manager'
)


class NotSignedInError(MlrejError):
    def __init__(self) -> None:
        super().__init__(_NOT_THE_OWNER if site().mode == "private" else _INVITED)


class Viewer(NamedTuple):
    person: str = ""
    """Empty for one person on a laptop, and in a demo."""
    role: Role = "manager"
    visitor: str = ""
    """In a demo, whose private copy this is."""

    @property
    def home(self) -> "Home":
        if self.visitor:
            return demo.visitors.home(self.visitor)
        with _opening:
            return _home()

    def may(self, role: Role) -> bool:
        return self.role in (role, "manager")


def identify(cookies: Mapping[str, str], authorization: str = "") -> Viewer:
    """Asked anew for every request and every run of a page, so that revoking counts at once."""
    if is_owners_key(cookie := cookies.get(_cookie_name(), "")):
        return Viewer()
    if site().mode == "demo":
        if re.fullmatch("[0-9a-f]{32}", cookie):
            return Viewer(visitor=cookie)
    elif person := people().find(cookie) or people().find(_token(authorization)):
        return Viewer(person.name, person.role)
    raise NotSignedInError


def is_owners_key(token: str) -> bool:
    return secrets.compare_digest(token.encode(errors="replace"), OWNERS_KEY.encode())


def as_owner(scope: Scope) -> Scope:
    """The request with the owner's key, as a cookie since pages see nothing else of it."""
    headers = [(name, value) for name, value in scope["headers"] if name != b"cookie"]
    cookies = [value for name, value in scope["headers"] if name == b"cookie"]
    cookies.append(f"{_cookie_name()}={OWNERS_KEY}".encode())
    return {**scope, "headers": [*headers, (b"cookie", b"; ".join(cookies))]}


def remember(response: Response, token: str, secure: bool) -> Response:
    """Have the browser keep a token, out of reach of scripts. An empty one signs it out."""
    response.set_cookie(
        _cookie_name(),
        token,
        max_age=_SIGNED_IN_SECONDS if token else 0,
        path=site().base or "/",
        secure=secure or site().origin.startswith("https:"),
        httponly=True,
    )
    response.headers["Cache-Control"] = "no-store"
    return response


@cache
def people() -> People:
    return People()


def _token(authorization: str) -> str:
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() == "basic":
        # For clients that take nothing but an address: https://name:TOKEN@host/v1/.
        with suppress(ValueError):
            return base64.b64decode(token).decode().partition(":")[2]
    return token.strip()


@cache
def _cookie_name() -> str:
    # Cookies ignore the port, so two servers on one machine need two names.
    return f"mlrej-{site().mode}-{zlib.crc32(bytes(home_path())):08x}"


@cache
def _home() -> "Home":
    from mlrej.project import Home

    return Home()
