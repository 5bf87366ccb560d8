import sys

import pytest
from libraries import HASHIRU, native, open_bench

from retinue.errors import ToolError


@pytest.fixture
async def bench(settings, database):
    async with open_bench(settings, database) as bench:
        yield bench


DOUBLE = {
    "name": "double",
    "description": "Multiply a quantity by two.",
    "code": "def double(n: int) -> int:\n    return n * 2",
    "examples": [{"arguments": {"n": 2}, "expected": 4}],
}


async def test_a_tool_made_in_one_thread_is_found_and_used_in_the_next_but_not_by_another_user(
    bench, settings, database
):
    assert "double(n: integer)" in await bench.text("create_tool", **DOUBLE, expense=0.5)
    assert await bench.text("double", n="21") == "42"
    async with open_bench(settings, database, thread="next") as later:
        found = await later.text("find_tool", query="multiply by two")
        assert found.startswith("double(n: integer)\n  Multiply a quantity by two.\n  Costs 0.5 USD a call.")
        assert await later.text("double", n=4) == "8"
    async with open_bench(settings, database, user="other") as other:
        with pytest.raises(ToolError, match="no tool `double`"):
            await other.call("double", n=4)


async def test_versions_counts_reading_and_deleting(bench):
    await bench.call("create_tool", **DOUBLE)
    assert "version 2" in await bench.text("create_tool", **DOUBLE | {"code": "def double(n: int): return n ** 2"})
    with pytest.raises(ToolError, match="was not made"):
        await bench.call("create_tool", **DOUBLE | {"code": "def double(n: int): return n"})
    assert await bench.text("double", n=3) == "9"
    for ok in (True, False, True):
        await bench.registry.record(await bench.registry.get("double"), ok)
    assert "Version 2. Uses: 3. Failures: 1.\n\ndef double(n: int): return n ** 2" in await bench.text(
        "read_tool", name="double"
    )

    await bench.call("delete_tool", name="double")
    assert "double" not in bench.registry.names()
    await bench.registry.made.activate("double", 1)
    assert await bench.text("double", n=3) == "6"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"code": "def double(n: int)\n    return n"}, "syntax error at line 1"),
        ({"code": 'def double(n: int):\n    """Doubles."""\n    pass'}, "stub: `double` has no body"),
        ({"code": "def double(n: int):\n    raise NotImplementedError(n)"}, "stub"),
        ({"code": "def double(n: int):\n    return 4"}, "ignores its arguments"),
        ({"code": "def double(n: int):\n    # TODO: other numbers\n    return n + 2"}, "line 2 says"),
        ({"code": "def double(n: int):\n    return n * 2 if n else math.nan"}, "`math` at line 2 is not defined"),
        ({"code": "def double(n: int) -> int:\n    return str(n * 2)"}, 'returned "4", but its return type is integer'),
        ({"code": "def double(n: int):\n    return n * 3"}, "Example 1.* returned 6, where 4 was expected"),
        ({"code": "def double(n: int):\n    return n / 0"}, "ZeroDivisionError"),
        ({"code": "def a(n): return n\ndef b(n): return n"}, "needs a function called `double`"),
        ({"examples": [{"arguments": {"n": "two"}}]}, "`n` must be of type integer"),
        ({"examples": []}, "needs `examples`"),
        ({"name": "Read_File"}, "cannot be overwritten"),
        ({"name": "../x"}, "cannot be a tool's name"),
        ({"dependencies": ["--index-url=x"]}, "not the name of a package"),
        ({"expense": -1}, "`expense` is wrong"),
        ({"code": "function double(n) { return 4; }"}, "ignores its arguments"),
        ({"code": "function double(n) {}"}, "has no body"),
    ],
)
async def test_a_faulty_draft_is_refused_with_the_reason(bench, change, said):
    with pytest.raises(ToolError, match=said):
        await bench.call("create_tool", **DOUBLE | change)
    assert await bench.registry.made.in_use() == []


@pytest.mark.parametrize("mistake", ["str(n)", 'n + "1"', "n.uper()", "len(n)", "abs(n, 2)", "abs()"])
async def test_a_type_error_in_a_branch_that_no_example_reaches_is_refused(bench, mistake):
    code = f"def double(n: int) -> int:\n    if n < 0:\n        return {mistake}\n    return n * 2"
    with pytest.raises(ToolError, match="type errors:\nline 3: "):
        await bench.call("create_tool", **DOUBLE | {"code": code})


@pytest.mark.parametrize("online", [pytest.param(True, marks=pytest.mark.downloads), False])
async def test_the_checker_is_fetched_on_first_use_or_said_to_be_missing(
    settings, database, tmp_path, monkeypatch, online
):
    monkeypatch.setitem(sys.modules, "ty", None)
    if not online:
        sandbox = settings.sandbox.model_copy(update={"network": False})
        settings = settings.model_copy(update={"cache": tmp_path / "cache", "sandbox": sandbox})
        monkeypatch.setenv("PIP_NO_INDEX", "1")
    draft = DOUBLE | {"code": "def double(n: int) -> int:\n    return n * 2 if n > 0 else n.uper()"}
    async with open_bench(settings, database) as bench:
        if online:
            with pytest.raises(ToolError, match="type errors:\nline 2: "):
                await bench.call("create_tool", **draft)
        else:
            assert "Its types were not checked" in await bench.text("create_tool", **draft)


async def test_loosely_typed_code_that_works_is_made(bench):
    code = """
        import re

        def double(n: int, seen: list = None) -> int:
            digits = re.match(r"\\d+", str(n)).group()
            kept = {"count": 0, "all": []}
            kept["all"].append(digits)
            kept["count"] += 1
            if n < 0:
                return "never"  # type: ignore
            if n == 0:
                return None
            n = str(n)
            return int(n.strip()) * 2
    """
    assert "version 1" in await bench.text("create_tool", **DOUBLE | {"code": code})


async def test_a_tool_that_does_the_job_is_offered_first(bench):
    await bench.call("create_tool", **DOUBLE)
    twin = DOUBLE | {"name": "twice", "description": "Multiplies the quantity by two"}
    with pytest.raises(ToolError, match=r"exists already:\ndouble\(n: integer\)"):
        await bench.call("create_tool", **twin)
    assert "version 1 of `twice`" in await bench.text("create_tool", **twin, anyway=True)


async def test_what_examples_write_is_thrown_away(bench, workspace):
    code = "```python\ndef note(path):\n    open(path, 'w').close()\n    return path\n```"
    made = await bench.text("create_tool", name="note", description="Touch.", code=code, examples=[{"input": "a.txt"}])
    assert "note(path: string)" in made
    await bench.call("note", path="b.txt")
    assert [path.name for path in workspace.iterdir()] == ["b.txt"]


async def test_a_class_in_hashirus_format_can_be_made(bench):
    examples = [{"width": 2, "height": 3, "output": 6}]
    await bench.call("ToolCreator", name="area", description="A rectangle's area.", code=HASHIRU, examples=examples)
    assert await bench.text("area", width=4, height=5) == "Worked out\n20"


@pytest.mark.needs("node")
@pytest.mark.parametrize(
    "code",
    [
        "function helper(x) { return x * 2; }\nexport async function double(n, unused = [1, 2]) { return helper(n); }",
        "const double = ({ n }) => n * 2;",
        "module.exports = function (args) { return args.n * 2; };",
        "const twice = (x) => { return x * 2; };\nreturn twice(n);",
    ],
)
async def test_javascript_as_a_function_or_a_body(bench, code):
    assert "double(n: number" in await bench.text("create_tool", **DOUBLE | {"code": code})
    assert await bench.text("double", n="1.5") == "3"


@pytest.mark.needs("node")
async def test_a_javascript_syntax_error_has_its_line(bench):
    with pytest.raises(ToolError, match=r"SyntaxError.*\n  double.js, line 2"):
        await bench.call("create_tool", **DOUBLE | {"code": "function double(n) {\n  return n *;\n}"})


@pytest.mark.downloads
async def test_a_made_tool_gets_its_packages_and_class_types(bench):
    code = "import yaml\nfrom pathlib import Path\ndef stem(path: Path) -> str:\n    return yaml.dump([path.stem])"
    await bench.call(
        "create_tool", name="stem", description="Stem.", code=code, examples=[{"path": "a/b.c", "expected": "- b"}]
    )
    assert await bench.text("stem", path="x.y") == "- x\n"


async def test_only_made_tools_are_deleted_and_any_can_be_read(bench):
    path = bench.drop("shout.py", native("shout"))
    for name in ("shout", "read_file"):
        with pytest.raises(ToolError, match="only made tools can be deleted"):
            await bench.call("delete_tool", name=name)
    assert path.read_text() in await bench.text("read_tool", name="shout")
    assert (await bench.text("read_tool", name="find_tool")).startswith("find_tool(query: string)")


async def test_find_tool_offers_instruments_and_names_broken_files(bench):
    bench.drop("torn.py", "def (")
    found = await bench.text("find_tool", query="download a video")
    assert "`download_video`" in found
    assert "torn.py: It has a syntax error" in found


async def test_a_made_tool_that_fails_says_how_to_read_its_code(bench):
    await bench.call("create_tool", **DOUBLE | {"code": "def double(n: int): return 8 // n"})
    with pytest.raises(ToolError, match=r"(?s)ZeroDivisionError.*`read_tool.*`use_tool`"):
        await bench.call("double", n=0)
