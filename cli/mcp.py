"""`retinue mcp`."""

from typing import Any

import click

from .importing import lean_imports
from .options import settings_flags


@click.command("mcp")
@settings_flags
def command(settings: dict[str, Any]) -> None:
    """Serve another agent over the Model Context Protocol, on standard input and output.

    The flags hold for each goal, and the caller cannot widen them. --budget covers all of its goals together.
    """
    with lean_imports():
        import asyncio

        from .mcp_server.tools import serve

    asyncio.run(serve(settings))
