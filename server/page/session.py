"""What the page needs before it draws anything: who the user is, what they may do, and their defaults."""

import asyncio
from dataclasses import asdict
from typing import Any

from fastapi import APIRouter

from ...prompts.persona import Personas
from ...prompts.templates import Prompts
from .caller import Caller
from .model_check import is_chosen
from .uploads import MAX_UPLOAD_BYTES

router = APIRouter()

_DEFAULTS = {"model", "persona", "budget", "max_steps", "monthly_budget"}


@router.get("/session")
async def session(caller: Caller) -> dict[str, Any]:
    settings = await caller.settings()
    personas = await asyncio.to_thread(lambda: Personas(Prompts(settings.home)).all())
    return {
        "user": caller.user,
        "abilities": asdict(caller.backend.abilities),
        "model_chosen": await asyncio.to_thread(is_chosen, settings),
        "defaults": settings.model_dump(mode="json", include=_DEFAULTS),
        "personas": [{"name": each.name, "description": each.description} for each in personas],
        "max_upload_bytes": MAX_UPLOAD_BYTES,
    }
