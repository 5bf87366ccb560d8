"""`retinue doctor`."""

import json
import sys
from dataclasses import asdict

import click

from .asynchronous import asynchronous
from .terminal_text import printable

_MARKS = {"ok": ("ok  ", "green"), "warning": ("warn", "yellow"), "error": ("FAIL", "red")}


@click.command("doctor")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
@click.option(
    "--live",
    is_flag=True,
    help="Spend a few cents to try a tool call, a second turn, an image, the cache and the cost.",
)
@click.option("--model", metavar="NAME", help="Check this model in the place of the planner's.")
@asynchronous
async def command(as_json: bool, live: bool, model: str | None) -> None:
    """Check the settings, the model, the sandbox and the stored data. Without --live, spends and downloads nothing."""
    from ..config.loading import load_settings
    from .diagnosis import diagnose

    findings = await diagnose(settings := load_settings(model=model))
    if live:
        from .live_check import check_live

        findings += await check_live(settings, lambda text: click.echo(printable(text), err=True))
    if as_json:
        click.echo(json.dumps(list(map(asdict, findings))))
    for finding in () if as_json else findings:
        mark, colour = _MARKS[finding.level]
        click.echo(f"{click.style(mark, fg=colour)}  {finding.subject:<10} {printable(finding.text)}")
    sys.exit(any(finding.level == "error" for finding in findings))
