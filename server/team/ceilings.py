"""The operator's settings are ceilings. A client's options can only tighten them."""

from collections.abc import Mapping
from typing import Any

from ...config.thread_settings import with_options
from ...errors import UsageError
from ...settings import Settings

# These reach beyond the sandbox or the goal on a worker, and on a deployment the one who approves is the client.
_DENIED_UNLESS_NAMED = ("install_system_packages", "keep_running")


def for_user(operators: Settings, user: str) -> Settings:
    """With a home of the user's own, for tools, instruments, terminals and workspaces."""
    home = operators.home / "users" / user
    approvals = dict.fromkeys(_DENIED_UNLESS_NAMED, "deny") | operators.approvals
    own = {"approvals": approvals, "notify_to": operators.notify_users.get(user, []), "notify": None}
    return operators.model_copy(update={"home": home, "workspace": home / "workspaces/new", **own})


def within(operators: Settings, options: Mapping[str, Any]) -> Settings:
    wanted = with_options(operators, options)
    if wanted.model != operators.model and wanted.model not in (listed := _models(operators)):
        advice = f"choose one of {', '.join(listed)}" if listed else "leave `model` out"
        raise UsageError(f"This server does not offer the model {wanted.model!r}; {advice}.")
    insists = operators.model_fields_set
    times = [each for each in (wanted.max_time, operators.max_time) if each]
    return wanted.model_copy(
        update={
            "model": wanted.model or operators.model,
            "max_steps": min(wanted.max_steps, operators.max_steps),
            "max_time": min(times, default=None),
            "budget": min(wanted.budget, operators.budget),
            "checks": list(dict.fromkeys([*operators.checks, *wanted.checks])),
            "verify": "full" if "verify" in insists and operators.verify == "full" else wanted.verify,
            "allow_test_edits": wanted.allow_test_edits
            and (operators.allow_test_edits or "allow_test_edits" not in insists),
            "memory": wanted.memory and operators.memory,
            "plan": wanted.plan or operators.plan,
            "yes": wanted.yes and (operators.yes or not (operators.plan or "ask" in operators.approvals.values())),
            "keep_running": wanted.keep_running and operators.keep_running,
        }
    )


def _models(settings: Settings) -> list[str]:
    named = (settings.model, *settings.models, settings.verifier_model, settings.subordinate_model)
    return list(dict.fromkeys(filter(None, named)))
