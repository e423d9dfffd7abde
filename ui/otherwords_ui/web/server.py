"""Put the page and the HTTP API on one port."""

import contextlib
import socket
from collections.abc import AsyncIterator

import uvicorn
from fastapi import FastAPI

from otherwords.http.api import add_api
from otherwords.http.origins import OriginGuard, is_loopback
from otherwords_ui.web.site import MAX_UPLOAD, Site


def serve(site: Site, listener: socket.socket, *, api_key: str | None, page: bool) -> None:
    """Serve until Ctrl-C."""

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await site.library.close()

    app = FastAPI(title="Otherwords", docs_url=None, redoc_url=None, lifespan=lifespan)
    add_api(app, site.host, api_key=api_key)
    if page:
        from otherwords_ui.web.routes import add_page  # Imports Gradio, which takes seconds.

        add_page(app, site)
    app.add_middleware(OriginGuard, loopback=is_loopback(listener.getsockname()[0]))
    config = uvicorn.Config(
        app,
        log_level="warning",
        ws_per_message_deflate=False,
        ws_max_size=MAX_UPLOAD * 3 // 2,  # A file travels in Base64.
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(config).run([listener])
