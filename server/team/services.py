"""The graph's services where clients are not trusted."""

import asyncio
import math
from collections.abc import Mapping
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver

from ...checkpoints.batch import Batch
from ...checkpoints.database import EVICTED, Database, Outage
from ...checkpoints.patience import PatientDatabase
from ...errors import UsageError
from ...graph.internals import aegra_is_cancelling, is_aegras
from ...settings import Settings
from ..hosting import Hosted
from .ceilings import for_user, within
from .readiness import NO_SANDBOX

STATELESS = "__retinue_stateless"
"""In a run's `configurable`, since aegra gives a stateless run a checkpointer too. Only the gate may set it."""


class TeamServices(Hosted):
    def __init__(self, settings: Settings, database: Database) -> None:
        # Only one run a thread is admitted, so whoever holds it is letting go, or is this same run on another worker.
        super().__init__(settings, PatientDatabase(database), patience=math.inf)

    def saver_for(self, given: BaseCheckpointSaver[Any], batch: Batch) -> BaseCheckpointSaver[Any]:
        if not is_aegras(given):
            return given
        from ...checkpoints.postgres_saver import batched

        return batched(given, batch)

    def recovers_from(self, error: BaseException) -> bool:
        if not (task := asyncio.current_task()):
            return False
        if isinstance(error, asyncio.CancelledError):  # the server's own lease decides which worker keeps the run
            return EVICTED in error.args and task.uncancel() == 0
        return isinstance(error, Outage) and not task.cancelling()

    def is_stateless(self, config: RunnableConfig, *, has_saver: bool) -> bool:
        return not has_saver or bool(config.get("configurable", {}).get(STATELESS))

    def is_called_off(self, run_id: str) -> bool:
        return aegra_is_cancelling(run_id)

    def user_of(self, config: RunnableConfig) -> str:
        # The server puts an object here. Whatever a client sends is JSON, which has no attributes.
        user = getattr(config.get("configurable", {}).get("langgraph_auth_user"), "identity", None)
        if not isinstance(user, str) or user == "anonymous":
            raise UsageError("This run has no signed-in user; the server must use the `auth` of langgraph.json.")
        return user

    def settings_of(self, user: str) -> Settings:
        return for_user(self.settings, user)

    def chosen(self, settings: Settings, options: Mapping[str, Any]) -> Settings:
        return within(settings, options)

    def check_state_edit(self) -> None:
        """State says whose spend a call is, on which model, and what the verifier ruled. So only nodes write it."""
        raise UsageError(
            "On this server a thread's state cannot be edited; send a message, answer an interrupt, "
            "or run again from a checkpoint."
        )

    def check_sandbox(self, kind: str) -> None:
        if kind == "none":
            raise UsageError(NO_SANDBOX)
