"""Prints how a run ended: the answer on standard output, and the status with what to do next on standard error."""

import shlex
import sys
from collections.abc import Iterator

import click

from ..results import Result
from .progress import ProgressDisplay
from .rendering import service_lines as service_lines  # it was released under this module
from .rendering import summary
from .terminal_text import printable


def print_result(result: Result, progress: ProgressDisplay, *, as_json: bool) -> None:
    if result.status == "paused" or not progress.concluded:
        progress.write(summary(result))
    if result.status == "paused":
        progress.write([("Go on with:", ""), *((f"  {command}", "bold") for command in ways_on(result))])
    if as_json:
        click.echo(result.model_dump_json(ensure_ascii=True))
    elif result.answer and not progress.answered:
        print_answer(result.answer)


def print_answer(answer: str) -> None:
    click.echo(printable(answer) if sys.stdout.isatty() else answer)


def ways_on(result: Result) -> Iterator[str]:
    resume = f"retinue resume {shlex.quote(result.thread_id)}"
    for pending in result.pending:
        if pending.kind == "question":
            yield f'{resume} --answer {pending.id}="YOUR ANSWER"'
        elif pending.scopes or pending.grantable:
            yield f'{resume} --approve {pending.id}    (add =thread or =always; or --reject {pending.id}="REASON")'
        elif pending.kind in ("approval", "plan"):
            yield f'{resume} --approve {pending.id}    (or --reject {pending.id}="REASON")'
        elif pending.answerable:
            for name, value in (pending.arguments or {}).items():
                yield f"{resume} --{name.replace('_', '-')} {value:.10g}"
    if not any(pending.answerable for pending in result.pending):
        yield resume
