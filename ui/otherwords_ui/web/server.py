"""Put the page, its socket and the HTTP API on one port."""

import socket
from typing import Any

import uvicorn
from fastapi import FastAPI, WebSocket
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from otherwords.explorations.library import Library
from otherwords.http.health import health_routes
from otherwords.http.origins import OriginGuard, is_loopback
from otherwords.model.host import Host
from otherwords_ui.assets import ASSETS
from otherwords_ui.web.page import mount_page
from otherwords_ui.web.session import Session


class _Assets(StaticFiles):
    def file_response(self, *arguments: Any, **keywords: Any) -> Response:
        response = super().file_response(*arguments, **keywords)
        # Otherwise, after an upgrade, a browser mixes old modules with new ones.
        response.headers["Cache-Control"] = "no-cache"
        return response


def serve(host: Host, listener: socket.socket) -> None:
    """Serve until Ctrl-C."""
    app = FastAPI(docs_url=None, redoc_url=None)
    app.add_middleware(OriginGuard, loopback=is_loopback(listener.getsockname()[0]))
    app.include_router(health_routes(host))
    library = Library()

    @app.websocket("/page/socket")
    async def page_socket(connection: WebSocket) -> None:
        await Session(connection, host, library).run()

    app.mount("/page/assets", _Assets(directory=ASSETS))
    mount_page(app)
    config = uvicorn.Config(
        app, log_level="warning", ws_per_message_deflate=False, timeout_graceful_shutdown=2
    )
    uvicorn.Server(config).run([listener])
