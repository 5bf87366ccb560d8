"""`retinue acp`."""

from typing import Any

import click

from ..errors import UsageError
from .importing import lean_imports
from .options import settings_flags


@click.command("acp")
@settings_flags
def command(settings: dict[str, Any]) -> None:
    """Serve an editor over the Agent Client Protocol, on standard input and output. The flags hold for each thread."""
    if "workspace" in settings:
        raise UsageError("The editor names each thread's folder, so leave out --workspace.")
    with lean_imports():
        import asyncio

        from .editor.agent import serve

    asyncio.run(serve(settings))
