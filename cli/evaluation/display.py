"""Prints outcomes as they come, and the figures at the end."""

import textwrap

import click

from ..terminal_text import printable
from .outcomes import Figures, Outcome, Report, Validation

_REMARK_CHARS = 160


def outcome_line(outcome: Outcome, width: int) -> str:
    if outcome.solved:
        mark, colour, remark = "solved", "green", ""
    elif outcome.false_done:
        mark, colour, remark = "FALSE DONE", "red", outcome.check_output
    else:
        stopped = outcome.status in ("error", "paused")
        mark, colour, remark = (
            "not solved",
            "yellow",
            outcome.reason if stopped else outcome.check_output or outcome.reason,
        )
    last = printable(remark).strip().rpartition("\n")[2]
    figures = f"{outcome.usage.model_calls:>4} calls  ${outcome.usage.cost_usd:.4f}  {outcome.seconds:>6.1f} s"
    shown = last if outcome.status == "error" else last[:_REMARK_CHARS]
    cells = [outcome.id.ljust(width), click.style(mark.ljust(10), colour), outcome.status.ljust(10), figures, shown]
    return "  ".join(cells).rstrip()


def validation_lines(validation: Validation, width: int) -> str:
    mark = click.style("valid", "green") if validation.valid else click.style("INVALID", "red")
    remark = "" if validation.has_solution else "  (no solution.py shows that its check can pass)"
    problems = (textwrap.indent(printable(problem), "    ") for problem in validation.problems)
    return "\n".join([f"{validation.id.ljust(width)}  {mark}{remark}", *problems])


def figures_table(report: Report) -> str:
    families = report.by_prefix if len(report.by_prefix) > 1 else {}
    rows = [
        ("", "solved", 'false "done"', "errors", "calls", "USD", "seconds"),
        *(_cells(name or "(no prefix)", figures) for name, figures in families.items()),
        _cells("all", report.total),
    ]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)


def _cells(name: str, figures: Figures) -> tuple[str, ...]:
    return (
        name,
        f"{figures.solved} of {figures.tasks}",
        f"{figures.false_done} of {figures.claimed}",
        str(figures.errors),
        f"{figures.usage.model_calls:,}",
        f"{figures.usage.cost_usd:.4f}",
        f"{figures.seconds:,.1f}",
    )
