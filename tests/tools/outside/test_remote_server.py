import pytest
from libraries import open_bench
from mcp import types
from mcp_servers import Gate, serving, sums

from retinue.config.loading import load_settings
from retinue.errors import ToolError


def add_server(bench, url, **more):
    bench.drop("web.json", {"mcpServers": {"sums": {"url": url, **more}}})


@pytest.mark.parametrize(
    ("status", "headers", "said"),
    [
        (401, {}, "needs you to sign in (401); run `retinue tools login sums`"),
        (401, {"Authorization": "Bearer old"}, "answered 401 Unauthorized; check the key in its `headers`"),
        (403, {}, "answered 403 Forbidden; your key or account has no access"),
        (405, {}, "answered 405 Method Not Allowed; its `url` is not an MCP endpoint"),
        (503, {}, "answered 503 Service Unavailable"),
    ],
)
async def test_each_refusal_has_its_own_message_at_the_start_and_in_a_call(bench, status, headers, said):
    gate = Gate(sums().streamable_http_app())
    async with serving(gate) as root:
        add_server(bench, f"{root}/mcp", headers=headers)
        assert await bench.text("sums.add", a=1, b=2) == "3"
        gate.status = status
        for moment in ("call", "did not start"):
            with pytest.raises(ToolError, match=moment) as refused:
                await bench.call("sums.add", a=1, b=2)
            assert said in str(refused.value) and "an error response" not in str(refused.value)
            await bench.registry.outside.close()
        gate.status = None
        assert await bench.text("sums.add", a=2, b=2) == "4"


@pytest.mark.parametrize("entry", [{}, {"type": "sse"}])
async def test_a_server_with_only_sse_is_reached_whether_or_not_its_entry_says_so(bench, entry):
    gate = Gate(sums().sse_app())
    async with serving(gate) as root:
        add_server(bench, f"{root}/sse", headers={"X-Key": "k"}, **entry)
        assert await bench.text("sums.add", a=1, b=2) == "3"
        await bench.registry.close()
    assert gate.headers[b"x-key"] == b"k"


async def test_a_password_in_the_address_is_still_sent(bench):
    gate = Gate(sums().streamable_http_app())
    async with serving(gate) as root:
        add_server(bench, root.replace("//", "//me:pw@") + "/mcp")
        assert await bench.text("sums.add", a=1, b=2) == "3"
    assert gate.headers[b"authorization"] == b"Basic bWU6cHc="


async def test_structured_content_is_shown_unless_the_text_repeats_it(bench):
    server = sums()

    @server.tool()
    def find() -> types.CallToolResult:
        return types.CallToolResult(content=[types.TextContent(text="Found 2")], structured_content={"ids": [7, 9]})

    @server.tool()
    def names() -> list[str]:
        return ["Ann", "12"]

    @server.tool()
    def ages() -> dict[str, int]:
        return {"Ann": 3, "Bo": 4}

    async with serving(server.streamable_http_app()) as root:
        add_server(bench, f"{root}/mcp")
        assert await bench.text("sums.find") == 'Found 2\n{"ids": [7, 9]}'
        assert await bench.text("sums.names") == "Ann\n12"
        assert (await bench.text("sums.ages")).count("Ann") == 1


async def test_an_input_comes_from_a_variable_or_its_default_and_is_never_sent_as_written(
    bench, workspace, database, monkeypatch
):
    gate = Gate(sums().streamable_http_app())
    async with serving(gate) as root:
        headers = {"X-Key": "${input:api-key}", "X-Region": "${input:region}"}
        servers = {
            "sums": {"url": f"{root}/mcp", "headers": headers},
            "editor": {"url": f"{root}/mcp", "headers": {"X-Key": "${command:pick}"}},
        }
        document = {"inputs": [{"id": "api-key"}, {"id": "region", "default": "eu"}], "servers": servers}
        bench.drop("web.json", document)
        await bench.registry.load()
        (problem,) = bench.registry.problems
        assert "needs the variable MCP_INPUT_API_KEY" in problem and "Only VS Code can fill in" in problem
        assert not gate.headers
        monkeypatch.setenv("MCP_INPUT_API_KEY", "k")
        bench.drop("web.json", document | {"servers": {"sums": servers["sums"]}})
        async with open_bench(load_settings(workspace=workspace), database) as later:
            assert await later.text("sums.add", a=1, b=2) == "3"
    assert (gate.headers[b"x-key"], gate.headers[b"x-region"]) == (b"k", b"eu")
