"""`retinue cost`."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

import click

from .asynchronous import asynchronous
from .store import open_threads
from .terminal_text import printable

_GROUPINGS = ("thread", "agent", "model", "day")


@click.command("cost")
@click.argument("thread", required=False)
@click.option("--by", type=click.Choice([*_GROUPINGS, "purpose"]), multiple=True, help="Default: all but purpose.")
@click.option("--days", type=click.IntRange(1, 36500), help="Only the last days, today included (UTC).")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@asynchronous
async def command(thread: str | None, by: tuple[Any, ...], days: int | None, as_json: bool) -> None:
    """Show what was spent, in all or on one THREAD."""
    from ..checkpoints.ledger import Ledger
    from ..results import Usage
    from ..settings import LOCAL_USER
    from .rendering import usage_text

    since = (datetime.now(UTC).date() - timedelta(days - 1)).isoformat() if days else ""
    async with open_threads() as threads:
        ledger = Ledger(threads.database, LOCAL_USER)
        tables = {name: await ledger.breakdown(name, thread=thread, since=since) for name in by or _GROUPINGS}
        unfinished = await ledger.unfinished(thread=thread, since=since)
        first = next(iter(tables.values())).values()
        if thread and not first:
            await threads.get(thread, LOCAL_USER)  # an unknown name is an error, and not a spend of nothing
    total = Usage.model_validate({field: sum(getattr(each, field) for each in first) for field in Usage.model_fields})

    if as_json:
        rows = {
            f"by_{name}": {key: each.model_dump(mode="json") for key, each in table.items()}
            for name, table in tables.items()
        }
        held = {"unfinished": unfinished.model_dump(mode="json")} if unfinished.cost_usd else {}
        click.echo(json.dumps({"total": total.model_dump(mode="json"), **rows, **held}))
        return
    for name, table in tables.items() if first else ():
        width = max(len(name), *map(len, table))
        click.secho(f"{name:<{width}}  {'calls':>7}  {'tokens in':>12}  {'tokens out':>11}  {'USD':>10}", bold=True)
        for key, usage in table.items():
            figures = f"{usage.model_calls:>7,}  {usage.input_tokens:>12,}  {usage.output_tokens:>11,}"
            click.echo(f"{printable(key):<{width}}  {figures}  {usage.cost_usd:>10.4f}")
        click.echo()
    click.echo(f"Total: {usage_text(total.model_dump())}")
    if unfinished.cost_usd:
        click.echo(
            f"Of that, {unfinished.cost_usd:.4f} USD is the most that unfinished calls can cost. They are running, or "
            "were cut short by a stop or a kill, and the provider has probably charged less."
        )
