"""Hands the user's model settings to a folder task as environment variables, so that no key is written to its home."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from ...settings import Endpoint, Settings, Traits, Tuning

_MODEL_SETTINGS = {
    *(name for section in (Endpoint, Traits, Tuning) for name in section.model_fields),
    *("model", "models", "verifier_model", "utility_model", "subordinate_model", "embeddings", "llama_server", "cache"),
}
_TASKS_OWN = {"home", "workspace", "budget", "daily_budget"}


def task_environment(settings: Settings, flags: Mapping[str, Any]) -> dict[str, str]:
    """The user's environment, with the flags and with the model settings of `config.toml`."""
    values = settings.model_dump(include=(_MODEL_SETTINGS | flags.keys()) - _TASKS_OWN, exclude_unset=True)
    if settings.model and Path(settings.model).is_file():
        values["model"] = Path(settings.model).resolve()
    replaced = {f"RETINUE_{name.upper()}" for name in (*values, *_TASKS_OWN)} | {"OLDPWD"}
    kept = {name: text for name, text in settings.environment.items() if name.upper().split("__")[0] not in replaced}
    return kept | {f"RETINUE_{name.upper()}": _text(value) for name, value in values.items() if value is not None}


def _text(value: Any) -> str:
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    return json.dumps(value, default=_text) if isinstance(value, dict | list) else str(value)
