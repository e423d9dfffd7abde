"""Keep other web sites from using this server through a visitor's browser."""

import ipaddress
from collections.abc import Sequence
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send


def is_loopback(host: str) -> bool:
    """Whether a name or address can only mean this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


class OriginGuard:
    """Refuses a request that another site's page made.

    A private server also refuses a foreign Host header, which is how a site that has pointed its
    own name at 127.0.0.1 would appear.
    """

    def __init__(self, app: ASGIApp, *, private: bool, own_hosts: Sequence[str] = ()) -> None:
        self._app = app
        self._private = private
        self._own_hosts = [host.strip() for host in own_hosts if host]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        problem = None if scope["type"] == "lifespan" else self._problem(scope)
        if problem is None:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            error = {"message": problem, "type": "permission_error", "param": None, "code": None}
            await JSONResponse({"error": error}, 403)(scope, receive, send)

    def _problem(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            name, source = urlsplit(f"//{host}").hostname, urlsplit(origin or "").netloc
        except ValueError:
            return "the Host or Origin header is not an address"
        if self._private and not is_loopback(name or ""):
            return "this server answers only to localhost; start it with --shared to share it"
        if origin is not None and source not in (
            host,
            headers.get("x-forwarded-host"),
            *self._own_hosts,
        ):
            return "requests from another web site are refused; call from a program instead"
        return None
