"""The graph, the auth and the application of a deployment."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.responses import JSONResponse
from starlette.middleware import Middleware

from ...checkpoints.postgres import PostgresDatabase
from ...checkpoints.tokens import Tokens
from ...errors import RetinueError
from ...graph.state_machine import build
from ...settings import Settings
from ..hosting import Parts, Sweeper, logger
from ..launch import PACKAGE
from ..page.app import create_app
from ..requests import Named
from . import readiness
from .admission import Admission
from .backend import TeamBackend
from .gate import Admitted, SignedIn, WithPage
from .identity import Identities, team_auth
from .limits import Limits
from .own_api import OwnApi
from .services import TeamServices


def deployment(settings: Settings) -> Parts:
    readiness.check_walls(settings)
    limits, database = Limits.of(settings), PostgresDatabase(readiness.database_url(settings))
    services, identities = TeamServices(settings, database), Identities(database)
    if settings.sandbox.network and readiness.stores_are_open(settings, database):
        services.settings = readiness.without_network(settings)
        logger.warning(f"{readiness.OPEN_STORES} The sandbox's network is off until both have one.")
    (settings.home / "users").mkdir(mode=0o700, parents=True, exist_ok=True)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        # The database stays open after this: the server hands over its runs later still.
        if not await Tokens(database).all():
            logger.warning("Nobody can sign in yet; run `retinue serve tokens add NAME`.")
        async with page.router.lifespan_context(page):
            yield

    app = FastAPI(title="Retinue", lifespan=lifespan, docs_url=None, redoc_url=None)
    api = OwnApi(app, identities)
    page = create_app(TeamBackend(services, identities, api), fires_schedules=True)
    # A preview has its own ticket, and so needs no token either.
    page_files = {"", "preview", *(path.name for path in (PACKAGE / "server/static").iterdir())}
    app.user_middleware += [  # from the outside in
        Middleware(SignedIn, identities, page_files),
        Middleware(Named, limits.max_request_bytes),
        Middleware(WithPage, page, page_files),
        Middleware(Admitted, Admission(services, api, limits.max_runs), limits.max_request_bytes),
        Middleware(Sweeper, services),
    ]

    @app.get("/health")
    async def health() -> JSONResponse:
        found = await _health(settings, database)
        return JSONResponse(found, 200 if all(found.values()) else 503)

    return Parts(build(services), team_auth(identities), app)


async def _health(settings: Settings, database: PostgresDatabase) -> dict[str, bool]:
    """It needs no token, so the causes go to the log."""
    found = {"files": await asyncio.to_thread(os.access, settings.home / "users", os.W_OK)}
    looks = {
        "postgres": lambda: database.transact(lambda sql: sql.row("SELECT 1"), write=False),
        "redis": lambda: readiness.check_redis(settings),
    }
    for name, look in looks.items():
        try:
            await look()
            found[name] = True
        except RetinueError as error:
            logger.error(str(error))
            found[name] = False
    return found
