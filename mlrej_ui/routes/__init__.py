"""HTTP routes. Each names the role that it needs."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from mlrej.errors import MlrejError, explain
from mlrej_ui.access import Role, Viewer, identify

if TYPE_CHECKING:
    from mlrej.project import Project

Endpoint = Callable[[Request, Viewer], Awaitable[Response]]


def route(method: str, path: str, role: Role, endpoint: Endpoint) -> Route:
    """Errors of ours are answered as {"error": message}."""

    async def guarded(request: Request) -> Response:
        viewer = identify(request.cookies)
        if role == "manager" and viewer.role != "manager":
            return JSONResponse({"error": "Only a manager may do this."}, 403)
        try:
            return await endpoint(request, viewer)
        except MlrejError as error:
            return JSONResponse({"error": str(error)}, 400)
        except OSError as error:
            return JSONResponse({"error": explain(error)}, 507)

    return Route(path, guarded, methods=[method])


def project_of(request: Request, viewer: Viewer) -> "Project":
    return viewer.home.open(request.path_params["project"])
