"""What `retinue tools login` and `logout` do."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mcp.client.oauth import UserAuth

from ..errors import ToolError
from ..tools.files import ToolFile
from ..tools.formats.mcp import Server
from ..tools.outside.dispatch import servers_in
from ..tools.outside.sign_in import sign_in
from ..tools.registry import Registry


async def log_in(registry: Registry, name: str, path: Path | None, show: Callable[[str], None]) -> None:
    """`path` is a file that is not added. `show` is given the address of the sign-in page."""
    auth, file = await _find(registry, name, path)
    await sign_in(name, auth, show)
    if file:  # its tools could not be listed before, and the next try might be minutes away
        async with registry.outside.computer() as computer:
            specs, problems = await registry.outside.describe(computer, file.path, own=file.source == "user")
        await registry.files.settle(file, specs, problems)


async def log_out(registry: Registry, name: str, path: Path | None) -> bool:
    """Returns whether there were tokens to delete."""
    auth, _ = await _find(registry, name, path)
    had_tokens = await auth.get_tokens() is not None
    await auth.delete_tokens()
    return had_tokens


async def _find(registry: Registry, name: str, path: Path | None) -> tuple[UserAuth, ToolFile | None]:
    await registry.refresh()
    found: dict[str, tuple[Server, ToolFile | None]] = {}
    if path:
        found = {each: (server, None) for each, server in servers_in(path).items()}
    for listed in () if path else sorted(registry.files.all(), key=lambda each: each.source == "user"):
        with suppress(ToolError):  # it is a file of another kind
            found |= {each: (server, listed) for each, server in servers_in(listed.path).items()}
    if name not in found:
        known = f"there is {', '.join(sorted(found))}" if found else "name the file that has it with --file"
        raise ToolError(f"There is no MCP server called `{name}`; {known}.")
    server, file = found[name]
    return (await registry.outside.mcp()).auth(name, server, own=not file or file.source == "user"), file
