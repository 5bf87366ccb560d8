"""Translates between what Retinue waits for and the interrupts that LangChain's stock clients render."""

from typing import Any

from pydantic import ValidationError

from ..results import Answer, Pending, Scope

_YES = frozenset({"y", "yes", "ok", "approve", "approved", "accept", "true"})
_NO = frozenset({"n", "no", "reject", "refuse", "deny", "false"})
_SCOPES: dict[str, Scope] = {"once": "once", "t": "thread", "thread": "thread", "a": "project"}
_SCOPES |= {"always": "project", "project": "project"}
_ACTIONS = {"question": "ask_user", "plan": "approve_plan", "limit": "raise_limit"}
_AGENT_INBOX = {"accept": "approve", "response": "respond", "ignore": "reject"}


def decisions(pending: Pending) -> list[str]:
    if pending.kind == "question":
        return ["respond", "reject"]
    if pending.kind in ("approval", "plan"):
        return ["approve", *(["edit"] if pending.tool else []), "reject"]
    return ["approve", "edit"] if pending.answerable else ["approve"]


def as_interrupt(pending: Pending) -> dict[str, Any]:
    name = pending.tool or _ACTIONS.get(pending.kind, "continue")
    return {
        "action_requests": [{"name": name, "args": pending.arguments or {}, "description": pending.text}],
        "review_configs": [{"action_name": name, "allowed_decisions": decisions(pending)}],
        "pending": pending.model_dump(),
    }


def read_answer(given: Any, pending: Pending) -> Answer | None:
    """What a resume value says about `pending`, or nothing if it does not answer it."""
    if isinstance(given, dict) and "decisions" in given:
        given = given["decisions"]
    if isinstance(given, list) and len(given) == 1:
        given = given[0]
    if isinstance(given, str | int | float):
        answer = _from_words(str(given), pending)
    elif isinstance(given, dict) and given.get("id", pending.id) == pending.id:
        answer = _from_fields(given)
    else:
        return None
    if answer is None or answer.decision not in decisions(pending):
        return None
    return None if answer.decision == "edit" and answer.arguments is None else answer


def _from_words(text: str, pending: Pending) -> Answer | None:
    word = text.strip().casefold()
    if not word:
        return None
    if pending.kind == "question":
        return Answer(text=text)
    if (scope := _SCOPES.get(word)) and (scope in pending.scopes or pending.grantable):
        return Answer(decision="approve", scope=scope)
    if word in _YES:
        return Answer(decision="approve")
    if pending.kind == "limit":
        return Answer(decision="edit", arguments=dict.fromkeys(pending.arguments or (), word))
    return Answer(decision="reject", text="" if word in _NO else text)


def _from_fields(given: dict[str, Any]) -> Answer | None:
    decision = str(given.get("decision") or given.get("type") or "respond")
    action = given.get("edited_action") or given.get("args")
    try:
        return Answer.model_validate(
            {
                "decision": _AGENT_INBOX.get(decision, decision),
                "text": given.get("text") or given.get("message") or (action if isinstance(action, str) else ""),
                "arguments": action.get("args") if isinstance(action, dict) else given.get("arguments"),
                "scope": given.get("scope") or "once",
            }
        )
    except ValidationError:
        return None
