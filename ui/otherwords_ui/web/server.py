"""Put the page and the HTTP API on one port."""

import socket

import uvicorn
from fastapi import FastAPI

from otherwords.http.api import add_api
from otherwords.http.origins import OriginGuard, is_loopback
from otherwords.model.host import Host


def serve(host: Host, listener: socket.socket, *, api_key: str | None, page: bool) -> None:
    """Serve until Ctrl-C."""
    app = FastAPI(title="Otherwords", docs_url=None, redoc_url=None)
    add_api(app, host, api_key=api_key)
    if page:
        from otherwords_ui.web.routes import add_page  # Imports Gradio, which takes seconds.

        add_page(app, host)
    app.add_middleware(OriginGuard, loopback=is_loopback(listener.getsockname()[0]))
    config = uvicorn.Config(
        app, log_level="warning", ws_per_message_deflate=False, timeout_graceful_shutdown=2
    )
    uvicorn.Server(config).run([listener])
