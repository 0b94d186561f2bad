"""Uploads and downloads, streamed so that neither is held in memory."""

from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from mlrej.errors import InputError
from mlrej_ui.access import Viewer
from mlrej_ui.routes import project_of, route


async def upload(request: Request, viewer: Viewer) -> Response:
    from mlrej.formats import limits

    name = request.query_params.get("name", "")
    limits.check_size(int(request.headers.get("content-length", 0)), limits.FILE_BYTES, name)
    path = viewer.home.uploads.receive(request.path_params["token"], name)
    try:
        with path.open("wb") as file:
            async for chunk in request.stream():
                limits.check_size(file.tell() + len(chunk), limits.FILE_BYTES, name)
                file.write(chunk)
    except BaseException as error:
        path.unlink(missing_ok=True)
        if not isinstance(error, ClientDisconnect):
            raise
    return JSONResponse({})


async def download(request: Request, viewer: Viewer) -> Response:
    path = project_of(request, viewer).export_path(request.path_params["name"])
    if not path.is_file():
        raise InputError("That export is gone. Make it again on the Export page.")
    return FileResponse(path, media_type="application/octet-stream", filename=path.name)


ROUTES: list[Route] = [
    route("PUT", "/api/uploads/{token}", "manager", upload),
    route("GET", "/api/projects/{project}/exports/{name}", "manager", download),
]
