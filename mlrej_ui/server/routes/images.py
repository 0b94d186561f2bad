"""An item's picture, or a PDF's first pages, as a JPEG that any browser shows."""

import anyio
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from mlrej.errors import InputError
from mlrej_ui.server.access import Viewer
from mlrej_ui.server.routes import project_of, route, whole_number

_LARGEST = 4096
# A large scan takes much memory to decode.
_DECODING = anyio.CapacityLimiter(2)
# A row's picture never changes, and no two projects share an address.
_CACHING = {"Cache-Control": "private, max-age=86400, immutable"}


async def image(request: Request, viewer: Viewer) -> Response:
    from mlrej.formats.documents import first_pages
    from mlrej.images import browser_jpeg

    project, row = project_of(request, viewer), whole_number(request.path_params["row"])
    size = min(whole_number(request.query_params.get("size", "1600")), _LARGEST)

    def encode() -> bytes:
        [item] = project.items.get([row])
        if item.pdf:
            return first_pages(item.pdf.read(), size)
        if item.photo is None:
            raise InputError("This item has no picture.")
        return browser_jpeg(item.photo.read(), size)

    try:
        jpeg = await anyio.to_thread.run_sync(encode, limiter=_DECODING)
    except FileNotFoundError as error:
        raise InputError("This item's file is missing. Import it again.") from error
    return Response(jpeg, headers=_CACHING, media_type="image/jpeg")


ROUTES: list[Route] = [route("GET", "/api/projects/{project}/images/{row}", "tagger", image)]
