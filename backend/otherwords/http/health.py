"""`GET /health`."""

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from otherwords.model.host import Host


def health_routes(host: Host) -> APIRouter:
    router = APIRouter()

    @router.get("/health", responses={503: {"description": "No model is ready"}})
    async def health() -> JSONResponse:
        """200 once a model is ready, and 503 before."""
        state = host.state
        if state.model:
            return JSONResponse({"status": "ok"})
        return JSONResponse({"status": "loading" if state.loading else "error"}, 503)

    return router
