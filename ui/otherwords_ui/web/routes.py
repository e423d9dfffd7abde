"""The routes that the page needs beside Gradio's own."""

from typing import Any

from fastapi import FastAPI, WebSocket
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from otherwords.explorations.library import Library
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


def add_page(app: FastAPI, host: Host) -> None:
    library = Library()

    @app.websocket("/page/socket")
    async def page_socket(connection: WebSocket) -> None:
        await Session(connection, host, library).run()

    app.mount("/page/assets", _Assets(directory=ASSETS))
    mount_page(app)
