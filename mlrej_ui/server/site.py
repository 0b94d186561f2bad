"""How this server is reached, which alone decides who may come in."""

import os
from functools import cache
from ipaddress import ip_address
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from mlrej.errors import InputError


class Site(NamedTuple):
    mode: Literal["private", "team", "demo"]
    origin: str
    """The scheme and host that browsers use, if the server was told; else empty."""
    base: str
    """The sub-path, such as "/labels"; else empty."""


@cache
def site() -> Site:
    from streamlit import get_option

    origin, path = split_url(url) if (url := os.environ.get("MLREJ_URL")) else ("", "")
    base = path or f"/{get_option('server.baseUrlPath').strip('/')}".rstrip("/")
    if os.environ.get("MLREJ_DEMO") == "1":
        return Site("demo", origin, base)
    # A public address or a sub-path means a proxy, which brings other machines to loopback.
    alone = is_loopback(get_option("server.address")) and not origin and not base
    return Site("private" if alone else "team", origin, base)


def split_url(url: str) -> tuple[str, str]:
    """The origin as a browser writes it, and the path."""
    try:
        parts = urlsplit(url.strip())
        usual_port = {"http": 80, "https": 443}[parts.scheme]
        host = parts.netloc.lower().removesuffix(f":{usual_port}").encode("idna").decode()
        if parts.hostname and parts.port != 0 and not (parts.username or parts.query):
            return f"{parts.scheme}://{host}", parts.path.rstrip("/")
    except (KeyError, ValueError):
        pass
    raise InputError(f"{url} is not an address like https://library.example/labels.")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def invitation_link(url: str, token: str) -> str:
    # A browser never sends the fragment, so the token stays out of every proxy's log.
    return f"{url.rstrip('/')}/join#{token}"
