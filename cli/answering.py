"""Gets a person's answers to what a run waits for, at the prompt or from `resume`'s flags."""

import json
import os
import select
import signal
import sys
import termios
import tty
from collections.abc import Callable, Sequence
from typing import Any

import click

from ..agent.interrupts import read_answer
from ..errors import UsageError
from ..results import Answer, Pending
from .terminal_text import printable

_QUIET_SECONDS = 0.5
_EDITED = {"code_execution_tool": "code", "write_file": "content", "edit_file": "new_text"}


def from_flags(
    pending: Sequence[Pending],
    *,
    answers: Sequence[str],
    approve: Sequence[str],
    reject: Sequence[str],
    edit: Sequence[str],
) -> dict[str, Answer | str]:
    waiting = [each.id for each in pending]
    replies: dict[str, Answer | str] = {}
    for id, _, scope in (given.partition("=") for given in approve):
        if scope not in ("", "once", "thread", "always"):
            raise UsageError(f"An approval holds `once`, for the `thread` or `always`, as in --approve {id}=thread.")
        replies[id] = Answer.model_validate(
            {"decision": "approve", "scope": "project" if scope == "always" else scope or "once"}
        )
    for given in answers:
        id, equals, text = given.partition("=")
        if equals and (id in waiting or _looks_like_id(id)):
            replies[id] = text
        elif len(waiting) == 1 and pending[0].kind != "question":  # or the same command again would approve the next
            raise UsageError(f"Name what you answer, as in --approve {waiting[0]} or --answer {waiting[0]}=TEXT.")
        elif len(waiting) == 1:
            replies[waiting[0]] = given
        elif waiting:
            raise UsageError(f"Several things are waiting; say which with --answer ID=TEXT ({', '.join(waiting)}).")
        else:
            raise UsageError("Nothing is waiting for an answer; `retinue send` gives the thread a message.")
    for id, _, reason in (given.partition("=") for given in reject):
        replies[id] = Answer(decision="reject", text=reason)
    for id, _, text in (given.partition("=") for given in edit):
        replies[id] = Answer(decision="edit", arguments=_arguments(text))
    return replies


def ask_at_prompt(pending: Sequence[Pending], show: Callable[[Pending], None] | None = None) -> dict[str, Answer]:
    """Stops at the first that is left unanswered, with Ctrl-C, Ctrl-D or, for a limit, an empty line."""
    answers: dict[str, Answer] = {}
    for each in pending:
        if show:
            show(each)
        try:
            if _discard_typing():
                click.echo("What you typed before this question was dropped.", err=True)
        except KeyboardInterrupt:
            break
        if (answer := _ask(each)) is None:
            break
        answers[each.id] = answer
    return answers


def editable(pending: Pending) -> str:
    """What a user edits of a call: its command or its new text, or else all its arguments as JSON."""
    arguments = pending.arguments or {}
    name = _EDITED.get(pending.tool or "")
    return arguments[name].rstrip("\n") if name in arguments else json.dumps(arguments, indent=2, ensure_ascii=False)


def edited(pending: Pending, text: str) -> Answer:
    """The answer that runs the call with `text` in place of what `editable` gave.

    The text ends with as many newlines as before, since one more or less would split or join lines of the file.
    """
    arguments, name = pending.arguments or {}, _EDITED.get(pending.tool or "", "")
    if name not in arguments:
        return Answer(decision="edit", arguments=_arguments(text))
    ending = arguments[name].removeprefix(editable(pending)) if text else ""
    return Answer(decision="edit", arguments=arguments | {name: text.rstrip("\n") + ending})


def _discard_typing() -> bool:
    """Drop all that is typed until the keyboard has been still for a moment, so that none of it is an answer."""
    descriptor, typed = sys.stdin.fileno(), False
    before = termios.tcgetattr(descriptor)
    try:
        tty.setcbreak(descriptor, termios.TCSANOW)  # or half a line could not be read
        while select.select([descriptor], [], [], _QUIET_SECONDS)[0] and os.read(descriptor, 65536):
            typed = True
    finally:
        termios.tcsetattr(descriptor, termios.TCSAFLUSH, before)
    return typed


def read_line(prompt: str) -> str | None:
    """A line, or nothing at Ctrl-C or the end of input. It blocks, so no run may be under way."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        if sys.stdin.isatty() and sys.stdout.isatty():
            import readline  # noqa: F401 - gives `input` line editing and history

            return input(prompt)
        click.echo(prompt if sys.stdin.isatty() else "", nl=False, err=True)
        return input()
    except (EOFError, KeyboardInterrupt):
        return None
    finally:
        signal.signal(signal.SIGINT, previous)


def _ask(pending: Pending) -> Answer | None:
    prompts = {
        "question": "Your answer: ",
        "limit": f"Raise it to (y for {next(iter((pending.arguments or {}).values()), '')}, empty to stay paused): ",
    }
    usual = "Approve? y, n, or what to change: "
    if pending.tool:
        lasting = "t for this thread, a always here, " * pending.grantable
        usual = f"Allow? y once, {lasting}e to edit; n, or a reason to refuse: "
    if pending.scopes:
        choices = (f"{letter} {pending.scopes[scope]}" for letter, scope in zip("yta", pending.scopes, strict=True))
        usual = f"Allow? {printable(', '.join(choices))}; n, or a reason to refuse: "
    while (line := read_line(prompts.get(pending.kind, usual))) is not None:
        if pending.kind == "limit" and line.strip().casefold() in ("", "n", "no"):
            return None
        if pending.tool and line.strip().casefold() in ("e", "edit"):
            try:
                if (changed := click.edit(editable(pending))) is not None:
                    return edited(pending, changed)
            except (UsageError, click.ClickException) as error:
                click.echo(error, err=True)
        elif answer := read_answer(line, pending):
            return answer
    return None


def _arguments(text: str) -> dict[str, Any]:
    try:
        arguments = json.loads(text)
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        raise UsageError('Edited arguments must be a JSON object, such as {"path": "notes.txt"}.')
    return arguments


def _looks_like_id(text: str) -> bool:
    return len(text) == 9 and all(character in "0123456789abcdef" for character in text)
