"""Annif's REST API, so that cataloguing clients made for it work unchanged."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any, TypeVar
from urllib.parse import parse_qsl, quote

import msgspec
from msgspec import Meta, Struct
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from mlrej import __version__
from mlrej.collection import Item
from mlrej.errors import EncoderError, InputError, ProjectError
from mlrej_ui.server.access import Viewer
from mlrej_ui.server.routes import MOST_BYTES, project_of, route

if TYPE_CHECKING:
    from mlrej.project import Project

T = TypeVar("T")
Share = Annotated[float, Meta(ge=0, le=1)]
_UNDETERMINED = "und"
_METADATA = "metadata_"


class Options(Struct):
    limit: Annotated[int, Meta(ge=0, lt=2**31)] = 10
    threshold: Share = 0.0
    r_max: Share | None = None
    min_quality: Share | None = None


class Document(Struct):
    text: str
    document_id: str | None = None
    metadata: dict[str, str] = msgspec.field(default_factory=dict)


class Documents(Struct):
    documents: Annotated[list[Document], Meta(max_length=32)]


async def info(request: Request, viewer: Viewer) -> Response:
    return JSONResponse({"title": "mlrej (Annif REST API)", "version": __version__})


async def projects(request: Request, viewer: Viewer) -> Response:
    return JSONResponse({"projects": await run_in_threadpool(_all_described, viewer)})


async def vocabularies(request: Request, viewer: Viewer) -> Response:
    described = await run_in_threadpool(_all_described, viewer)
    return JSONResponse({"vocabs": [each["vocab"] for each in described]})


async def project(request: Request, viewer: Viewer) -> Response:
    return JSONResponse(await run_in_threadpool(lambda: _described(_project(request, viewer))))


async def suggest(request: Request, viewer: Viewer) -> Response:
    form = await _form(request)
    metadata = {k.removeprefix(_METADATA): v for k, v in form.items() if k.startswith(_METADATA)}
    document, options = _read(form | {"metadata": metadata}, Document), _read(form, Options)
    [answer] = await run_in_threadpool(_answers, request, viewer, [document], options)
    return JSONResponse(answer)


async def suggest_batch(request: Request, viewer: Viewer) -> Response:
    documents = _read(await request.body(), Documents).documents
    options = _read(dict(request.query_params), Options)
    answers = await run_in_threadpool(_answers, request, viewer, documents, options)
    for document, answer in zip(documents, answers, strict=True):
        answer["document_id"] = document.document_id
    return JSONResponse(answers)


async def learn(request: Request, viewer: Viewer) -> Response:
    raise HTTPException(403, "Learning is not offered here. Import the documents and train again.")


async def unknown(request: Request, viewer: Viewer) -> Response:
    raise HTTPException(404, "The API has no such address, or it takes another method.")


async def _form(request: Request) -> dict[str, Any]:
    if not request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded"):
        return dict(await request.form(max_files=0, max_part_size=MOST_BYTES))
    # `curl -d` sends UTF-8 without escapes, which Starlette would read as Latin-1.
    try:
        text = (await request.body()).decode()
        return dict(parse_qsl(text, keep_blank_values=True, errors="strict", max_num_fields=1000))
    except ValueError as error:
        raise InputError(f"The request is not a form in UTF-8: {error}") from error


def _number(written: Any) -> Any:
    """A form may write .5 or +1, which JSON may not."""
    try:
        return float(written)
    except (TypeError, ValueError):
        return written


def _read(given: bytes | dict[str, Any], kind: type[T]) -> T:
    try:
        if isinstance(given, bytes):
            return msgspec.json.decode(given, type=kind)
        given = {k: _number(v) if k in Options.__struct_fields__ else v for k, v in given.items()}
        return msgspec.convert(given, kind, strict=False)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InputError(f"The request is not valid: {error}") from error


def _project(request: Request, viewer: Viewer) -> "Project":
    try:
        found = project_of(request, viewer)
    except ProjectError as error:
        raise HTTPException(404, str(error)) from error
    if not _holds_texts(found):
        raise HTTPException(404, "This project does not hold documents.")
    return found


def _holds_texts(project: "Project") -> bool:
    return project.items.kind in ("text", None)


def _all_described(viewer: Viewer) -> list[dict[str, Any]]:
    return [_described(each) for each in viewer.home.listing().projects if _holds_texts(each)]


def _described(project: "Project") -> dict[str, Any]:
    model = project.models.in_use
    size = len(project.labels.all())
    return {
        "project_id": project.id,
        "name": project.name,
        "language": _UNDETERMINED,
        "backend": {"backend_id": "mlrej"},
        "vocab": {
            "vocab_id": project.id,
            "languages": [_UNDETERMINED],
            "size": size,
            "loaded": True,
        },
        "vocab_language": _UNDETERMINED,
        "is_trained": model is not None and not model.source,
        "modification_time": model and datetime.fromtimestamp(model.at, UTC).isoformat(),
        "metadata_fields": ["title", *(project.models.fields(model).used if model else ())],
    }


def _answers(
    request: Request, viewer: Viewer, documents: list[Document], options: Options
) -> list[dict[str, Any]]:
    from mlrej.formats.source import limits
    from mlrej.project.workflows import suggesting

    found = _project(request, viewer)
    items = [
        Item("", each.metadata.get("title", ""), each.text, columns=each.metadata)
        for each in documents
    ]
    for item in items:
        size = sum(map(len, [item.text, *item.columns.values()]))
        limits.check(size, limits.TEXT_CHARACTERS, "characters in a text")
    try:
        answers = suggesting.suggest(
            found, items, options.limit, options.r_max, options.min_quality
        )
    except (ProjectError, EncoderError) as error:
        raise HTTPException(503, str(error)) from error
    return [
        {
            "results": [
                {
                    "uri": label.uri or _uri(label.name),
                    "label": label.name,
                    "notation": label.notation or None,
                    "score": suggestion.probability,
                    "assigned": suggestion.likely,
                }
                for label, suggestion in answer.labels
                if suggestion.probability >= options.threshold
            ],
            "reliability": answer.reliability,
            "accepted": answer.accepted,
            "reason": answer.objection.word if answer.objection else None,
            "r_max": answer.r_max,
        }
        for answer in answers
    ]


def _uri(name: str) -> str:
    """Clients key on the URI, so a label without one gets one from its name."""
    return name if name.startswith(("http://", "https://")) else f"urn:mlrej:{quote(name, safe='')}"


ROUTES: list[Route] = [
    route("GET", "/v1", "program", info),
    route("GET", "/v1/", "program", info),
    route("GET", "/v1/vocabs", "program", vocabularies),
    route("GET", "/v1/projects", "program", projects),
    route("GET", "/v1/projects/{project}", "program", project),
    route("POST", "/v1/projects/{project}/suggest", "program", suggest),
    route("POST", "/v1/projects/{project}/suggest-batch", "program", suggest_batch),
    route("POST", "/v1/projects/{project}/learn", "program", learn),
    *(
        route(method, "/v1/{path:path}", "program", unknown)
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE")
    ),
]
