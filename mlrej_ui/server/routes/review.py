"""What the tagging and browsing views ask of the server."""

from typing import Any

import anyio
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from mlrej.vocabulary import common_subdivisions
from mlrej_ui.server.access import Viewer
from mlrej_ui.server.routes import decoded, json_response, project_of, route, whole_number

# Explanations take turns, so that they never crowd out a save.
_EXPLAINING = anyio.CapacityLimiter(1)


async def sync(request: Request, viewer: Viewer) -> Response:
    from mlrej.project.workflows.account import next_step
    from mlrej_ui.review import following
    from mlrej_ui.review.sync import Message, sync

    message = decoded(await request.body(), Message)
    if message.person not in (None, viewer.person):
        raise HTTPException(409, "Someone else is now signed in on this browser.")

    def exchange() -> dict[str, Any]:
        project = project_of(request, viewer)
        answer = sync(project, message, viewer.person)
        if answer.get("leased") == [] and viewer.role == "manager":
            answer["next"] = next_step(project)
        if answer.get("leased"):
            following.keep_up(project)
        return answer

    return json_response(await run_in_threadpool(exchange))


async def vocabulary(request: Request, viewer: Viewer) -> Response:
    def listing() -> Response:
        labels = project_of(request, viewer).labels
        version, closed = labels.version, labels.closed
        # A label that is typed in comes last, so that it takes no other label's digit.
        typed = {name: place for place, name in enumerate(labels.typed(), 1)}
        rows = [
            (each.name, each.notation, each.synonyms, each.broader, each.note)
            for each in sorted(labels.all(), key=lambda label: typed.get(label.name, 0))
        ]
        subdivisions = [] if closed else common_subdivisions(name for name, *_ in rows)
        found = {"version": version, "closed": closed, "labels": rows, "subdivisions": subdivisions}
        return json_response(found)

    return await run_in_threadpool(listing)


async def history(request: Request, viewer: Viewer) -> Response:
    from mlrej_ui.review.cards import answer_history, history

    query = request.query_params
    before = whole_number(query["before"]) if "before" in query else None
    project, words = project_of(request, viewer), query.get("words", "")
    listing = answer_history if query.get("kind") == "screens" else history
    return json_response(await run_in_threadpool(listing, project, viewer.person, before, words))


async def item(request: Request, viewer: Viewer) -> Response:
    from mlrej_ui.review.cards import contents

    project, row = project_of(request, viewer), whole_number(request.path_params["row"])
    [found] = await run_in_threadpool(contents, project, [row])
    return json_response(found)


async def record(request: Request, viewer: Viewer) -> Response:
    from mlrej_ui.review.cards import raw_record

    project, row = project_of(request, viewer), whole_number(request.path_params["row"])
    return json_response(await run_in_threadpool(raw_record, project, row))


async def why(request: Request, viewer: Viewer) -> Response:
    from mlrej_ui.review.why import why

    project, row = project_of(request, viewer), whole_number(request.path_params["row"])
    return json_response(await anyio.to_thread.run_sync(why, project, row, limiter=_EXPLAINING))


ROUTES: list[Route] = [
    route("POST", "/api/projects/{project}/sync", "tagger", sync),
    route("GET", "/api/projects/{project}/vocabulary", "tagger", vocabulary),
    route("GET", "/api/projects/{project}/history", "tagger", history),
    route("GET", "/api/projects/{project}/items/{row}", "tagger", item),
    route("GET", "/api/projects/{project}/items/{row}/record", "tagger", record),
    route("GET", "/api/projects/{project}/items/{row}/why", "tagger", why),
]
