import importlib.util
import zipfile

import pytest
from libraries import AGENT_ZERO, EVO, EVO_CODE, HASHIRU, native, open_bench

from retinue.config.loading import load_settings
from retinue.errors import ToolError
from retinue.tools.outside import runner
from retinue.tools.signatures import signature


async def test_stray_output_threads_and_children_harm_nothing(bench):
    body = """
        import os, subprocess, threading, time
        print('{"value": "forged"}'); os.write(1, b"\\xff" * 3_000_000)
        threading.Thread(target=time.sleep, args=[600]).start(); subprocess.Popen(["sleep", "600"])
        return {"text": text, "set": {1}}
    """
    bench.drop("noisy.py", native("noisy", body))
    assert await bench.text("noisy", text="é") == '{"text": "é", "set": [1]}'


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return 1 / 0", r"ZeroDivisionError: division by zero\n  bad.py, line 6: return 1 / 0"),
        ("raise retinue.ToolError('Not today.')", "^Not today.$"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("import os; print('bye'); os._exit(4)", "exited with 4 .*\nbye"),
        ("import os; os.abort()", "crashed"),
        ("input()", "EOFError"),
        ("return retinue.run", "has `tool` and `ToolError` but no `run`"),
    ],
)
async def test_a_failure_is_explained(bench, body, said):
    bench.drop("bad.py", native("bad", body))
    with pytest.raises(ToolError, match=said):
        await bench.call("bad", text="")


async def test_a_hang_fails_one_call(bench, monkeypatch):
    bench.drop("slow.py", native("slow", "import time; time.sleep(int(text)); return 'awake'"))
    with monkeypatch.context() as patch, pytest.raises(ToolError, match=r"no result in 0\.5 s"):
        patch.setattr(runner, "CALL_SECONDS", 0.5)
        await bench.call("slow", text="600")
    assert await bench.text("slow", text="0") == "awake"


@pytest.mark.needs("bwrap")
async def test_a_tool_has_the_workspace_but_neither_retinues_data_nor_its_packages(bench, settings):
    body = """
        import importlib.util, os
        open("made.txt", "w").close()
        return [os.path.exists(text), bool(importlib.util.find_spec("langgraph"))]
    """
    path = bench.drop("look.py", native("look", body))
    assert await bench.text("look", text=str(path)) == "[false, false]"
    assert (settings.workspace / "made.txt").exists()


async def test_modules_and_data_beside_a_tool_come_along(bench):
    body = "import pathlib, ending; return (pathlib.Path(__file__).parent / 'start.txt').read_text() + ending.END"
    for name, content in {"both.py": native("both", body), "ending.py": "END = 'b'", "start.txt": "a"}.items():
        bench.drop(name, content)
    assert await bench.text("both", text="") == "ab"
    assert bench.registry.problems == []


async def test_agent_zero(bench):
    bench.drop("word_counter.py", AGENT_ZERO)
    result = await bench.call("word_counter", text="a,b c", separator=",", last="yes")
    assert (result.text, result.final) == ("2 words", True)
    with pytest.raises(ToolError, match=r"`self\.agent\.read_prompt`, which exists only inside Agent Zero"):
        await bench.call("word_counter", text="agent")


async def test_hashiru(bench):
    bench.drop("area.py", HASHIRU)
    assert await bench.text("AreaTool", width="2.5", height=2) == "Worked out\n5.0"
    with pytest.raises(ToolError, match="never negative"):
        await bench.call("AreaTool", width=-1, height=2)


@pytest.mark.needs("node")
async def test_evo_ninja(bench):
    bench.drop("text.join.json", EVO)
    bench.drop("text.join.js", EVO_CODE)
    assert await bench.text("text.join", words="a, b") == "a-b"
    with pytest.raises(ToolError, match=r"Error: no words\n  text.join.js, line 4"):
        await bench.call("text.join", words=[])
    bench.drop("text.join.js", "const path = require('path'); return path.join(...words).repeat(500_000);")
    assert await bench.text("text.join", words=["a", "b"], path="+") == "a/b" * 500_000
    bench.drop("text.join.js", "await new Promise(() => {})")
    with pytest.raises(ToolError, match="never settles"):
        await bench.call("text.join", words=[])


async def test_packages_come_from_pips_index_and_go_to_each_users_own_folder(
    workspace, database, tmp_path, monkeypatch
):
    (tmp_path / "wheels").mkdir()
    for name, module in [("sample_declared", "oddly_named"), ("sample_imported", "sample_imported")]:
        with zipfile.ZipFile(tmp_path / f"wheels/{name}-1.0-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{module}.py", "")
            wheel.writestr(f"{name}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
            wheel.writestr(
                f"{name}-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
            )
            wheel.writestr(f"{name}-1.0.dist-info/RECORD", "")
    (tmp_path / "pip.conf").write_text(f"[global]\nno-index = true\nfind_links = {tmp_path / 'wheels'}\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.delenv("PIP_FIND_LINKS", raising=False)
    settings = load_settings(workspace=workspace, cache=tmp_path / "cache")
    header = '# /// script\n# dependencies = ["sample-declared==1.0"]\n# ///\n'
    places = set()
    for user in ("ann", "bob"):
        async with open_bench(settings, database, user=user) as bench:
            bench.drop(
                "t.py", header + native("where", "import oddly_named, sample_imported as it; return it.__file__")
            )
            places.add(await bench.text("where", text=""))
            bench.drop("t.py", native("where", "import sample_absent"))
            with pytest.raises(ToolError, match=r"packages \(sample_absent\) could not be installed"):
                await bench.call("where", text="")
    assert [place.startswith(str(settings.cache)) for place in places] == [True, True]
    assert importlib.util.find_spec("sample_imported") is None


@pytest.mark.downloads
async def test_classes_as_types_are_described_in_the_sandbox_and_converted(bench):
    code = native("after", "return day + timedelta(days)", arguments="day: date, days: int = 1")
    bench.drop("after.py", f"from datetime import date, timedelta\n{code}")
    assert await bench.text("after", day="2024-02-28") == "2024-02-29"


@pytest.mark.downloads
async def test_langchain(bench):
    code = '''
        from langchain_core.tools import BaseTool, Tool, tool

        @tool
        def add(a: int, b: int = 1) -> int:
            """Add two numbers."""
            return a + b

        class Reverse(BaseTool):
            name: str = "reverse"
            description: str = "Reverse a text."

            def _run(self, text: str) -> str:
                return text[::-1]

        tools = [Tool(name="Old style", func=lambda text: text.upper(), description="Shout.")]
    '''
    bench.drop("chain.py", code)
    assert signature(await bench.registry.get("add")) == "add(a: integer, b?: integer = 1)"
    assert await bench.text("add", a="2") == "3"
    assert await bench.text("reverse", text="ab") == "ba"
    assert await bench.text("Old_style", tool_input="ab") == "AB"


@pytest.mark.downloads
@pytest.mark.needs("node", "npm")
async def test_a_script_gets_the_npm_packages_that_it_requires(bench):
    bench.drop("is.json", {"name": "numeric", "arguments": "{ v: string }", "code": "return require('is-number')(v)"})
    assert await bench.text("numeric", v="5") == "true"
