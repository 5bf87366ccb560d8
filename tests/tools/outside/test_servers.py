import sys

import pytest
from daemons import free_port
from libraries import mcp_config, native, open_bench, write
from mcp_servers import Gate, serving, sums

from retinue.config.loading import load_settings
from retinue.errors import ToolError


@pytest.fixture
def sample(bench, settings):
    def drop(**more):
        return bench.drop("sample/mcp.json", mcp_config(settings.home / "tools/sample", **more))

    return drop


async def test_a_server_is_not_started_to_refresh_and_keeps_its_state_between_calls(bench, sample, capfd):
    sample(env={"GREETING": "hello"})
    await bench.registry.refresh()
    assert "sample.act" not in bench.registry.names()
    assert [await bench.text("sample.act") for _ in range(2)] == ["call 1 hello", "call 2 hello"]
    assert not (await bench.call("sample_act", how="fail")).ok
    assert ("sample.peek" in bench.registry.names(), bench.registry.problems) == (True, [])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("how", "said"), [("die", r"(?s)stopped during the call.*last words"), ("hang", "no answer in 3 s")]
)
async def test_a_server_that_dies_or_hangs_fails_one_call(bench, sample, how, said):
    sample(timeout=3)
    with pytest.raises(ToolError, match=said):
        await bench.call("sample.act", how=how)
    assert await bench.text("sample.act") == "call 1 None"


async def test_a_server_that_cannot_start_is_named_and_the_others_load(bench, settings):
    config = mcp_config(settings.home / "tools/sample")
    config["mcpServers"]["absent"] = {"command": "no-such-program"}
    config["mcpServers"]["quitter"] = {"command": sys.executable, "args": ["-c", "raise SystemExit('no key')"]}
    bench.drop("sample/mcp.json", config)
    bench.drop("shout.py", native("shout"))
    await bench.registry.load()
    assert {"sample.act", "shout"} <= bench.registry.names()
    (problem,) = bench.registry.problems
    assert all(part in problem for part in ("mcp.json", "`no-such-program` was not found", "`quitter`", "no key"))


@pytest.mark.needs("bwrap")
async def test_a_projects_server_gets_no_more_than_the_terminal_does(workspace, home, database, tmp_path, monkeypatch):
    monkeypatch.setenv("PRIVATE", "private value")
    private = write(tmp_path / "elsewhere/private.txt", "")
    write(home / "trusted", f"{workspace}\n")
    config = mcp_config(
        workspace / ".retinue/tools", args=["server.py", str(private)], env={"GREETING": "${PRIVATE:-no}"}
    )
    write(workspace / ".retinue/tools/mcp.json", config)
    async with open_bench(load_settings(workspace=workspace), database) as bench:
        assert await bench.text("sample.act") == "call 1 no"
        assert await bench.text("sample.peek", how=str(private)) == "False"


async def test_streamable_http_with_headers_and_a_server_that_goes_away(bench):
    port, gate = free_port(), Gate(sums().streamable_http_app())
    bench.drop("web.json", {"mcpServers": {"sums": {"url": f"http://127.0.0.1:{port}/mcp", "headers": {"X-Key": "k"}}}})
    async with serving(gate, port):
        assert await bench.text("sums.add", a=1, b="2") == "3"
    assert gate.headers[b"x-key"] == b"k"
    with pytest.raises(ToolError, match="The MCP server `sums`"):
        await bench.call("sums.add", a=1, b=2)
    async with serving(sums().streamable_http_app(), port):
        assert await bench.text("sums.add", a=2, b=2) == "4"


@pytest.mark.downloads
async def test_a_real_server_from_pypi(bench):
    bench.drop(
        "time.json", {"mcpServers": {"time": {"command": "uvx", "args": ["mcp-server-time", "--local-timezone=UTC"]}}}
    )
    zones = {"source_timezone": "UTC", "target_timezone": "Asia/Tokyo"}
    assert "T21:00:00+09:00" in await bench.text("time.convert_time", time="12:00", **zones)
