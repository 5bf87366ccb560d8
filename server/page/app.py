"""The page and its routes, as one application that can be served alone or mounted."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from ...errors import RetinueError, StorageError
from ..backend import Backend, NotFound
from . import (
    answers,
    changes,
    costs,
    documents,
    files,
    memories,
    model,
    previews,
    roster,
    schedules,
    services,
    session,
    stream,
    threads,
    tools,
)
from .gate import Gate
from .shared import Shared

_SUBJECTS = (
    services,
    session,
    threads,
    stream,
    answers,
    files,
    previews,
    changes,
    memories,
    documents,
    tools,
    roster,
    schedules,
    costs,
    model,
)


def create_app(backend: Backend, *, fires_schedules: bool = False) -> FastAPI:
    """Does no I/O. Mount it after any other routes: it takes `/api/…`, `/preview/…` and the page's files at `/`."""
    shared = Shared(backend)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        if fires_schedules:
            shared.in_background("scheduler", schedules.scheduler(backend).serve())
        yield
        await shared.close()

    app = FastAPI(title="Retinue", openapi_url=None, lifespan=lifespan)
    app.state.shared = shared
    for subject in _SUBJECTS:
        app.include_router(subject.router, prefix="/api")
    app.include_router(previews.ticketed)
    app.mount("/", StaticFiles(packages=[("retinue.server", "static")], html=True))
    app.add_middleware(Gate, backend=backend)
    app.exception_handler(RetinueError)(_explain)
    app.exception_handler(RequestValidationError)(_name_the_field)
    return app


async def _explain(_: Request, error: RetinueError) -> JSONResponse:
    status = 404 if isinstance(error, NotFound) else 503 if isinstance(error, StorageError) else 400
    return JSONResponse({"detail": str(error).encode(errors="replace").decode()}, status)


async def _name_the_field(_: Request, error: RequestValidationError) -> JSONResponse:
    """One sentence. FastAPI's own answer repeats the input, which may be a key."""
    problem = error.errors()[0]
    field = next(part for part in reversed(problem["loc"]) if isinstance(part, str))
    reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return JSONResponse({"detail": f"`{field}` is wrong: {reason[0].lower()}{reason[1:]}."}, 422)
