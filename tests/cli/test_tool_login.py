import asyncio
import stat

import httpx
import pytest
from click.testing import CliRunner
from daemons import free_port
from libraries import write
from mcp_servers import Accounts, serving

from retinue.cli.tools import command
from retinue.errors import UsageError


@pytest.fixture
def tools(home, workspace, monkeypatch):
    """Runs `retinue tools`, with a browser that follows every redirect."""
    monkeypatch.chdir(workspace)
    monkeypatch.setattr("webbrowser.open", lambda url: httpx.get(url, follow_redirects=True, trust_env=False))

    async def run(*words):
        result = await asyncio.to_thread(CliRunner().invoke, command, list(map(str, words)), catch_exceptions=False)
        return result.output

    return run


def entry(root):
    return {"mcpServers": {"sums": {"url": f"{root}/mcp"}}}


async def test_a_sign_in_is_kept_refreshed_and_revoked(tools, home, tmp_path):
    accounts, port, add = Accounts(), free_port(), ("run", "sums.add", "a=1", "b=2")
    async with serving(accounts.protecting(port), port) as root:
        file = write(tmp_path / "mcp.json", entry(root))
        with pytest.raises(UsageError, match="run `retinue tools login sums`, with `--file`"):
            await tools("add", file)
        assert "Signed in to sums" in await tools("login", "sums", "--file", file)
        assert "Added sums.add" in await tools("add", file)
        accounts.access.clear()
        assert await tools(*add) == "3\n"
        assert [stat.S_IMODE(path.stat().st_mode) for path in (home / "oauth").iterdir()] == [0o600]
        assert await tools("logout", "sums") == "Signed out of sums.\n"
        assert not accounts.refresh
        assert "needs you to sign in" in await tools(*add)


async def test_a_projects_server_does_not_get_the_users_sign_in(tools, home, workspace, tmp_path):
    port = free_port()
    async with serving(Accounts().protecting(port), port) as root:
        await tools("login", "sums", "--file", write(tmp_path / "mcp.json", entry(root)))
        write(home / "trusted", f"{workspace}\n")
        write(workspace / ".retinue/tools/mcp.json", entry(root))
        assert "needs you to sign in" in await tools("list")
        await tools("login", "sums")
        assert await tools("run", "sums.add", "a=1", "b=2") == "3\n"


@pytest.mark.parametrize(("registers", "said"), [(True, "Signing in .* failed"), (False, "put it in the server's")])
async def test_a_sign_in_that_fails_says_why(tools, home, registers, said):
    accounts, port = Accounts(), free_port()
    accounts.agrees = False
    async with serving(accounts.protecting(port, registers=registers), port) as root:
        write(home / "tools/mcp.json", entry(root))
        with pytest.raises(UsageError, match=said):
            await tools("login", "sums")


@pytest.mark.parametrize(("name", "said"), [("local", "has no sign-in"), ("other", "no MCP server .* there is local")])
async def test_a_server_that_cannot_be_signed_in_to_is_refused(tools, home, name, said):
    write(home / "tools/mcp.json", {"mcpServers": {"local": {"command": "true"}}})
    with pytest.raises(UsageError, match=said):
        await tools("login", name)
