"""Checks every fenced block of the README and the manual. One of a kind that nothing here knows is a failure."""

import json
import os
import re
import subprocess
import tomllib
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

import click
import openpyxl
import pytest
from click.testing import CliRunner
from pages import Ui
from roles import cast, respond, verdict
from sample_documents import pdf
from scripted import call, shell

import retinue
from retinue.cli.evaluation.tasks import read_tasks
from retinue.cli.main import retinue as retinue_command
from retinue.knowledge.search import backends
from retinue.prompts.persona import Personas
from retinue.prompts.templates import Prompts
from retinue.tools import builtin, instrument_folders
from retinue.tools.formats.imports import script_dependencies
from retinue.tools.outside.dispatch import servers_in

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^( *)(```|~~~)(.*)\n((?s:.*?))^\1\2$", re.MULTILINE)

# What the scripted model does for a goal that starts so. A `retinue run` with any other goal is only parsed.
ACTIONS = {
    "Write the squares": shell("for n in $(seq 10); do echo $((n * n)); done > squares.txt"),
    "Write the word Lisbon": shell("echo Lisbon > city.txt"),
    "Add Porto": shell("echo Porto >> city.txt"),
    "Send a postcard": call("send_postcard", city="Lisbon"),
    "Total sales.csv": shell("cp sales.csv totals.csv"),
    "Hi": respond("Hello."),
}
FILES = {
    "goal.txt": b"Tidy up.",
    "handbook.pdf": pdf("Staff get 28 days of leave."),
    "notes/boiler.md": b"The boiler is serviced in May.",
    "sales.csv": b"north,5\n",
    "sales/may.csv": b"id,amount\n1,5\n1,7\n",
    "Downloads/mcp.json": b"{}",
    "examples/tasks.jsonl": (ROOT / "examples/tasks.jsonl").read_bytes(),
}
# These wait for a person, a server or a run under way, or start other people's programs.
ONLY_PARSED = ("chat", "ui", "studio", "serve", "send", "stop", "eval", "tools add")
# These change the machine or need a service, so only their syntax is checked.
OTHER_PROGRAMS = ("cat", "cd", "docker", "export", "pg_dump", "pg_restore", "sudo", "tar")
# tests/server/test_studio.py and tests/server/team/test_deployment.py run these pages' clients on real servers.
SERVED = ("studio.md", "deployment.md")
SHOW_OUTPUT = ("browser.md", "commands.md", "documents.md", "langsmith.md")


class Block(NamedTuple):
    page: str
    language: str
    text: str


def blocks_of(page):
    return [Block(page.name, language.strip(), text) for _, _, language, text in FENCE.findall(page.read_text())]


def scripted_root(asked):
    for message, text in zip(reversed(asked["messages"]), reversed(asked.texts), strict=True):
        if message["role"] == "assistant":
            break
        if action := next((action for goal, action in ACTIONS.items() if text.startswith(goal)), None):
            return action
    return respond()


class Reader:
    """Follows one page from its top, with one home and one folder. Each `check_` method is for a fence's language."""

    def __init__(self, home, folder, server, cli, monkeypatch):
        self.home, self.folder, self.server, self.cli, self.monkeypatch = home, folder, server, cli, monkeypatch
        self.thread = None

    def check(self, block):
        method = getattr(self, f"check_{block.language or 'text'}", None)
        assert method, f"Nothing checks this: {block}"
        method(block)

    def check_sh(self, block):
        subprocess.run(["bash", "-n"], input=block.text, text=True, check=True)
        if block.text.startswith("api()"):
            return self.call_the_page(block.text)
        script = re.sub(r"<<(\w+)\n.*?^\1$", "", block.text, flags=re.DOTALL | re.MULTILINE).replace("\\\n", "")
        for line in filter(None, map(str.strip, script.splitlines())):
            self.follow_line(re.sub(r"^(\w+=\S+ )+", "", line), block.page)
        return None

    def follow_line(self, line, page):
        program, _, rest = line.partition(" ")
        if program in ("retinue", "bin/retinue"):
            self.command(rest)
        elif program == "docker" and rest.startswith(("run ", "compose exec ")):
            parse(self.words(rest.rpartition(" retinue ")[2]))
        elif program in ("claude", "codex"):
            parse(self.words(rest.rpartition(" -- retinue ")[2]))
        elif program == "eval":
            assert "_RETINUE_COMPLETE=bash_source retinue" in line  # tests/cli/interactive/test_start.py completes
        elif program == "pip":
            extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
            targets = (".", "git+", *(f".[{name}]" for name in extras))  # the reader supplies the URL
            assert self.words(rest) in [["install", target] for target in targets]
        elif program == "npm":
            scripts = json.loads((ROOT / "server/frontend/package.json").read_text())["scripts"]
            assert set(re.findall(r"npm run (\S+)", line)) <= set(scripts)
        elif "/" in program:
            assert os.access(ROOT / program, os.X_OK), line
        else:
            assert program in OTHER_PROGRAMS or (program, page) == ("curl", "deployment.md"), f"Nothing checks: {line}"

    def words(self, text):
        env = os.environ | {"HOME": str(self.folder), "TMPDIR": str(self.folder.parent)}
        return subprocess.check_output(["bash", "-c", f"printf '%s\\0' {text}"], env=env, text=True).split("\0")[:-1]

    def command(self, line):
        parse(words := self.words(line))
        unknown_goal = words[0] == "run" and not words[1].startswith(tuple(ACTIONS))
        no_thread = self.thread is None and bool({"THREAD", "--last"} & set(words))
        if unknown_goal or no_thread or " ".join(words).startswith(ONLY_PARSED):
            return
        words = [self.thread if word == "THREAD" else word for word in words]
        if words[0] not in ("run", "resume"):  # those two take over the process's signals
            self.invoke(*words)
            return
        done, status = self.cli(*words), re.search(r"# exits with (\d)", line)
        assert done.returncode == (int(status[1]) if status else 0), f"{line}\n{done.stderr}"
        self.thread = json.loads(self.invoke("threads", "--json"))[0]["thread_id"]

    def invoke(self, *words):
        # click keeps a command's first help option for good, and `-h` would then show in the page of commands.
        plain = {"help_option_names": ["--help"]}
        done = CliRunner().invoke(retinue_command, words, input="typed\n", catch_exceptions=False, **plain)
        assert done.exit_code == 0, f"{words}\n{done.output}"
        return done.stdout

    def call_the_page(self, script):
        assert "127.0.0.1:8421" in script
        with Ui(self.home) as ui:
            script = script.replace("127.0.0.1:8421", f"127.0.0.1:{ui.port}")
            subprocess.run(["bash", "-ec", script], env=os.environ | {"TOKEN": ui.token, "no_proxy": "*"}, check=True)
        assert (self.folder / "totals.csv").read_bytes() == FILES["sales.csv"]

    def check_python(self, block):
        code = compile(block.text, block.page, "exec")
        if block.text.startswith("# /// script"):
            assert script_dependencies(block.text)
        elif "langgraph_sdk" in block.text:
            assert block.page in SERVED
        elif "BACKEND = " in block.text:
            self.add_module(backends, "from_the_manual", block.text)
            self.server.pages["/search"] = {"items": [{"title": "Leave", "url": "https://a.example", "summary": "28"}]}
            self.monkeypatch.setenv("RETINUE_WEB__SEARCH", "from_the_manual")
            self.monkeypatch.setenv("RETINUE_WEB__SEARCH_URL", self.server.url.removesuffix("/v1"))
            assert "https://a.example" in self.invoke("tools", "run", "web.search", "query=leave")
        elif "def count_lines" in block.text:
            self.add_module(builtin, "from_the_manual", block.text)
            assert self.invoke("tools", "run", "text.countLines", "path=sales/may.csv") == "3\n"
        elif "def repeat" in block.text:
            self.invoke("tools", "add", str(self.write("repeat.py", block.text)))
            assert self.invoke("tools", "run", "text.repeat", "text=hi", "times=2") == "hi hi\n"
        else:
            assert re.search(r"^assert ", block.text, re.MULTILINE), f"A program must assert its outcome: {block}"
            exec(code, {})

    def add_module(self, package, name, text):
        folder = self.write(f"{package.__name__}/{name}.py", text).parent
        self.monkeypatch.setattr(package, "__path__", [*package.__path__, str(folder)])

    def check_toml(self, block):
        home = self.write("another-home/config.toml", block.text).parent
        assert retinue.load_settings(home=home).model_fields_set >= set(tomllib.loads(block.text))

    def check_json(self, block):
        if "agent_servers" in block.text:
            (agent,) = json.loads(block.text)["agent_servers"].values()
            assert agent["command"].endswith("retinue")
            return parse(agent["args"])
        path = self.write("example.json", block.text)
        assert servers_in(path) if "mcpServers" in block.text else read_tasks(path)
        return None

    def check_lua(self, block):
        arguments = re.search(r'command = "retinue",\s+args = {(.*?)}', block.text)
        parse(json.loads(f"[{arguments[1]}]"))

    def check_markdown(self, block):
        if block.text.startswith("# Problem"):
            assert instrument_folders.read(self.write("own/own.md", block.text), "user").description in block.text
        else:
            personas = Personas(Prompts(self.write("another-home/prompts/personas/own.md", block.text).parents[2]))
            assert (personas.get("own").description in block.text, personas.problems) == (True, [])

    def check_yaml(self, block):
        skill = self.write("own/SKILL.md", f"---\nname: own\ndescription: Mine.\n{block.text}---\nDo it.")
        assert len(instrument_folders.read(skill, "user").cues) == block.text.count("- ")

    def check_sql(self, block):
        book = openpyxl.Workbook()
        book.active.title = "2024"
        book.active.append(["id", "city"])
        book.active.append([1, "Lisbon"])
        book.save(self.folder / "staff.xlsx")
        assert "Lisbon,12" in self.invoke("tools", "run", "csv.query", f"sql={block.text}")

    def check_mermaid(self, block):
        names, drawn = {"START": "__start__", "END": "__end__"}, set()
        for line in re.sub(r"\(\[.*?\]\)", "", block.text).splitlines()[1:]:
            stops = re.split(r"-- .*? -->|-\. .*? \.->|-->", line)
            for sources, targets in pairwise([names.get(name, name) for name in re.findall(r"\w+", s)] for s in stops):
                drawn |= set(product(sources, targets))
        assert drawn == {(edge.source, edge.target) for edge in retinue.build_graph().get_graph().edges}

    def check_text(self, block):
        if block.page not in SHOW_OUTPUT:
            for line in block.text.splitlines():
                assert line.startswith("retinue "), f"Nothing checks this: {block}"
                assert unknown_words(line) == []

    def write(self, name, text):
        (path := self.folder.parent / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path


def parse(words):
    """As the real command does, with every value converted, but nothing is run."""
    command, words = retinue_command, list(words)
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command = command.get_command(click.Context(command), name := words.pop(0))
        assert command, f"There is no command {name}."
    command.make_context("retinue", words).close()


def unknown_words(synopsis):
    """The commands and flags that do not exist, in a line that has placeholders for its values."""
    command, words = retinue_command, synopsis.split()[1:]
    while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z]+", words[0]):
        if not (command := command.get_command(click.Context(command), name := words.pop(0))):
            return [name]
    flags = {"--help", *(flag for each in command.params for flag in (*each.opts, *each.secondary_opts))}
    return [flag for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]*", " ".join(words)) if flag not in flags]


@pytest.fixture
def reader(home, workspace, server, cli, monkeypatch):
    for name, data in FILES.items():
        (workspace / name).parent.mkdir(exist_ok=True)
        (workspace / name).write_bytes(data)
    monkeypatch.chdir(workspace)
    server.script = cast(scripted_root, verifier=[shell("ls"), verdict("accepted")])
    return Reader(home, workspace, server, cli, monkeypatch)


@pytest.mark.needs("curl")
@pytest.mark.parametrize("page", [page for page in PAGES if "```" in page.read_text()], ids=lambda page: page.name)
def test_the_examples_work(reader, page):
    blocks = blocks_of(page)
    assert 2 * len(blocks) == len(re.findall(r"^[ >]*(?:```|~~~)", page.read_text(), re.MULTILINE))
    for block in blocks:
        reader.check(block)


@pytest.mark.parametrize("page", sorted(ROOT.glob("examples/*/README.md")), ids=lambda page: page.parent.name)
def test_a_jobs_commands_and_files_exist(page):
    """tests/jobs runs the jobs themselves."""
    script = "".join(block.text for block in blocks_of(page)).replace("\\\n", "")
    lines = re.findall(r"^retinue .*", script, re.MULTILINE)
    assert lines
    assert {line: unknown for line in lines if (unknown := unknown_words(line))} == {}
    assert [name for name in re.findall(r" (\w+\.(?:py|md|json))\b", script) if not (page.parent / name).exists()] == []


def test_the_commands_and_flags_in_the_prose_exist():
    spans = [span for page in PAGES for span in re.findall(r"`(retinue [^`]+)`", FENCE.sub("", page.read_text()))]
    assert len(spans) > 50
    assert {span: unknown for span in spans if (unknown := unknown_words(span))} == {}


@pytest.mark.parametrize(
    ("language", "text", "error"),
    [
        ("ruby", "puts 1\n", AssertionError),
        ("", "Some output\n", AssertionError),
        ("", "retinue undo THREAD [--hard]\n", AssertionError),
        ("sh", "make install\n", AssertionError),
        ("sh", "retinue recall\n", AssertionError),
        ("sh", "retinue ui --port many\n", click.BadParameter),
        ("sh", "retinue config set colour red\n", retinue.UsageError),
        ("toml", "colour = 1\n", retinue.UsageError),
        ("mermaid", "flowchart LR\n    START --> memory\n", AssertionError),
    ],
)
def test_a_wrong_or_unknown_block_fails(reader, language, text, error):
    with pytest.raises(error):
        reader.check(Block("new.md", language, text))
