"""What a shared server needs beyond Streamlit's own options."""

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from patchscope.ui import compat


class AllowedHosts:
    """Applies `server.allowedHosts` to every request. Streamlit applies it to the WebSocket alone."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = scope["type"] == "http" and not compat.is_host_allowed(Headers(scope=scope).get("host"))
        app = PlainTextResponse("This host name is not in server.allowedHosts.", 400) if refused else self.app
        await app(scope, receive, send)
