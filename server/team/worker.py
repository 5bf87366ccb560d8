"""Starts aegra, with its defaults replaced by those that a deployment needs."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from ...checkpoints.patience import patiently
from ...checkpoints.postgres import PostgresDatabase
from ...checkpoints.tokens import Tokens
from ...config.loading import load_settings
from ...graph.internals import aegra_app, set_up_aegra, steady_aegra
from ...settings import Settings
from ..launch import check_port, write_config
from . import readiness
from .limits import PREFIX, Limits

_AEGRA_DEFAULTS = {
    "BG_JOB_TIMEOUT_SECS": str(365 * 24 * 3600),  # a goal's time is limited by `max_time`
    "BG_JOB_MAX_RETRIES": "20",  # a run of days may outlive several workers
    "WORKER_DRAIN_TIMEOUT": "3",  # another worker rejoins a run where it is, so waiting gains little
    "STUCK_PENDING_THRESHOLD_SECONDS": "10",  # a run that Redis forgot is then queued again
    "ENV_MODE": "PRODUCTION",  # one JSON object a line
    "LOG_EXCLUDE_PATHS": "/health,/ready,/live",
}
_OPEN_STREAM_SECONDS = 2


def serve(host: str, port: int, jobs: int, limits: Mapping[str, int]) -> None:
    import uvicorn

    os.environ |= {PREFIX + name.upper(): str(value) for name, value in limits.items()}
    settings = load_settings()
    Limits.of(settings)
    stores = {"DATABASE_URL": readiness.database_url(settings), "REDIS_URL": readiness.redis_url(settings)}
    readiness.check_walls(settings)
    check_port(host, port)
    fixed = {"REDIS_BROKER_ENABLED": "true", "CRON_ENABLED": "false", "RUN_MIGRATIONS_ON_STARTUP": "false"}
    sizes = {"HOST": host, "PORT": str(port), "WORKER_COUNT": "1", "N_JOBS_PER_WORKER": str(jobs)}
    config = {"AEGRA_CONFIG": str(write_config(settings.cache / "serve"))}
    os.environ |= _AEGRA_DEFAULTS | config | dict(settings.environment) | stores | fixed | sizes
    asyncio.run(_prepare(settings))
    steady_aegra(patiently)
    uvicorn.run(
        aegra_app(),
        host=host,
        port=port,
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=_OPEN_STREAM_SECONDS,
    )


async def _prepare(settings: Settings) -> None:
    """Bring every table up to date, one worker at a time: aegra's steps fail if two take them at once."""
    await readiness.check_redis(settings)
    async with stored_tokens() as tokens:
        await tokens.all()
        while True:
            async with tokens.database.lease("migrations") as ours:
                if ours:
                    return await set_up_aegra()
            await asyncio.sleep(0.2)


@asynccontextmanager
async def stored_tokens() -> AsyncIterator[Tokens]:
    database = PostgresDatabase(readiness.database_url(await asyncio.to_thread(load_settings)))
    try:
        yield Tokens(database)
    finally:
        await database.close()
