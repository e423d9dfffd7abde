"""The routes that the page needs beside Gradio's own."""

from importlib import resources
from typing import Any

from fastapi import FastAPI, WebSocket
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles

from otherwords_ui.assets import ASSETS
from otherwords_ui.web.page import mount_page
from otherwords_ui.web.session import Session
from otherwords_ui.web.site import Site


class _Assets(StaticFiles):
    def file_response(self, *arguments: Any, **keywords: Any) -> Response:
        response = super().file_response(*arguments, **keywords)
        # Otherwise, after an upgrade, a browser mixes old modules with new ones.
        response.headers["Cache-Control"] = "no-cache"
        return response


def add_page(app: FastAPI, site: Site) -> None:
    @app.websocket("/page/socket")
    async def page_socket(connection: WebSocket) -> None:
        await Session(connection, site, "").run()

    @app.get("/page/plotly.js", include_in_schema=False)
    async def plotly_js() -> FileResponse:
        """The release that matches the plotly package's figures. Gradio's own is older."""
        return FileResponse(str(resources.files("plotly") / "package_data" / "plotly.min.js"))

    app.mount("/page/assets", _Assets(directory=ASSETS))
    mount_page(app)
