"""Signing in with an invitation link, and out again."""

from contextlib import suppress
from html import escape

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from mlrej.errors import ProjectError
from mlrej_ui.paths import ASSETS
from mlrej_ui.server.access import (
    NotSignedInError,
    Viewer,
    identify,
    is_owners_key,
    people,
    remember,
)
from mlrej_ui.server.routes import refusal, route
from mlrej_ui.server.site import site

_ADVICE = "Open the invitation link that your manager sent you. It needs no password."


def sign_in_page(status: int = 200) -> Response:
    page = (ASSETS / "join.html").read_text("utf-8").replace("SUB_PATH", escape(site().base))
    advice = str(NotSignedInError()) if site().mode == "private" else _ADVICE
    page = page.replace("ADVICE", escape(advice))
    return HTMLResponse(page, status, {"Cache-Control": "no-store"})


async def join(request: Request) -> Response:
    """The page posts the token that it finds after the # of its address.

    Someone else who is signed in on this browser is replaced only with `?switch`.
    """
    if request.method != "POST":
        return sign_in_page()
    token = (await request.body()).decode(errors="replace").strip()
    if is_owners_key(token):
        # Browsers send a cookie to every port, so one that is known without it gets none.
        is_known = any(map(is_owners_key, request.cookies.values()))
        return JSONResponse({}) if is_known else remember(JSONResponse({}), token, False)
    try:
        person = people().find(token)
    except ProjectError:
        return refusal(request.scope, 503, "The list of people is damaged. Tell your manager.")
    if person is None or person.role == "program":
        message = "This invitation link is not valid any more. Ask a manager for a new one."
        return refusal(request.scope, 401, message)
    with suppress(NotSignedInError):
        present = identify(request.cookies).person
        if present not in ("", person.name):
            if "switch" not in request.query_params:
                return JSONResponse({"present": present, "invited": person.name}, 409)
            await run_in_threadpool(people().release, present)
    return remember(JSONResponse({}), token, request.url.scheme == "https")


async def leave(request: Request, viewer: Viewer) -> Response:
    if viewer.person:
        await run_in_threadpool(people().release, viewer.person)
    return remember(JSONResponse({}), "", request.url.scheme == "https")


async def me(request: Request, viewer: Viewer) -> Response:
    who = {"person": viewer.person, "role": viewer.role}
    return JSONResponse(who, headers={"Cache-Control": "no-store"})


ROUTES: list[Route] = [
    Route("/join", join, methods=["GET", "POST"], max_body_size=1024),
    route("POST", "/api/leave", "tagger", leave),
    route("GET", "/api/me", "tagger", me),
]
