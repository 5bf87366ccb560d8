"""The settings that the server was started with, which a caller may narrow and never widen."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ...config.loading import load_settings
from ...errors import UsageError
from ...settings import Settings
from ...threads.background import not_passed_on
from ...tools.builtin.terminal import code_execution_tool
from ...tools.policy import policy_for

_ACCESS = {"workspace", "allow_wide_workspace", "sandbox", "approvals", "secrets", "yes", "plan", "notify"}
_LIMITS = {"budget", "daily_budget", "max_steps", "max_time", "checks", "verify", "allow_test_edits"}


@dataclass(frozen=True)
class Choices:
    """All that a caller can choose for a goal.

    A folder is not among them: a subfolder can have other settings and grants, and code can swap it for a link.
    """

    checks: Sequence[str]
    budget: float | None
    max_steps: int | None
    max_time: float | None


class Bounds:
    def __init__(self, flags: Mapping[str, Any]) -> None:
        self.settings = load_settings(**flags)
        if not self.settings.workspace.is_dir():
            raise UsageError(f"The workspace {self.settings.workspace} is not a folder; create it, or name another.")
        if lost := not_passed_on(self.settings, flags):
            raise UsageError(
                f"Goals run in the background, where a flag cannot set `{lost[0]}`; "
                "set it in the environment or with `retinue config`."
            )
        self.mark = _digest(self.settings, _ACCESS | _LIMITS)
        """Stored with each goal as `caller`. Servers with the same folder, access and limits share their threads."""
        self._flags = {**flags, "home": self.settings.home, "workspace": self.settings.workspace}

    def check_unchanged(self) -> None:
        """A run reads the settings files again, and a caller may be able to edit those of a trusted folder. Blocks."""
        if load_settings(**self._flags).model_dump() != self.settings.model_dump():
            raise UsageError("The settings have changed since this server started. Ask the user to restart it.")

    def check_access(self, settings: Settings) -> None:
        """A follow-up keeps its thread's sandbox, which the user may have widened for an earlier goal."""
        if _digest(settings, _ACCESS) != _digest(self.settings, _ACCESS):
            raise UsageError("The user has changed this thread's access, so it takes no follow-up. Start a new thread.")

    def narrowed(self, choices: Choices, budget: Decimal) -> dict[str, Any]:
        """The settings to open a new goal with."""
        limits = {name: value for name in ("max_steps", "max_time") if (value := getattr(choices, name)) is not None}
        for name, value in limits.items():
            if (most := getattr(self.settings, name)) is not None and value > most:
                raise UsageError(f"`{name}` can be at most {most:g}. Only the user can start this server with more.")
        fixed = {"budget": budget, "checks": self._checks(choices.checks), "caller": self.mark}
        return {"user_present": False} | self._flags | limits | fixed

    def _checks(self, added: Sequence[str]) -> list[str]:
        """The user's run first, so that a caller's cannot prepare the ground for them."""
        if any(not check.strip() for check in added):
            raise UsageError("A check is empty, and so would always pass; give a command.")
        policy = policy_for(code_execution_tool, self.settings.approvals)
        if added and (policy == "deny" or (policy == "ask" and not self.settings.yes)):
            raise UsageError("The user does not let commands run without approval here, so leave out `checks`.")
        return [*self.settings.checks, *added]


def _digest(settings: Settings, names: set[str]) -> str:
    values = [settings.model_dump(mode="json", include=names), settings.web.allow_hosts]
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]
