import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from databases import database, database_address, postgres_url, pytest_generate_tests  # noqa: F401
from forked import run_retinue
from scripted import ScriptedServer
from users import me  # noqa: F401

import retinue
from retinue.config.loading import load_settings

THEIRS = ("RETINUE_", "OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "AZURE_", "AWS_", "LANGSMITH_", "LANGCHAIN_")


def installed(program):
    if program != "pgvector":
        return shutil.which(program)
    initdb = shutil.which("initdb")  # an extension of the PostgreSQL that is on the path, in conda's or Debian's layout
    prefix = Path(initdb or "/").resolve().parent.parent
    places = [prefix / "share", prefix / "share/postgresql", Path("/usr/share/postgresql", prefix.name)]
    return initdb and any((place / "extension/vector.control").exists() for place in places)


def pytest_runtest_setup(item):
    missing = [name for mark in item.iter_markers("needs") for name in mark.args if not installed(name)]
    if missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{item.name} needs {', '.join(missing)}")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    isolate(tmp_path, monkeypatch)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """A workspace, a home, a scripted model and an environment, for a program that serves all of a module's tests."""
    folder = tmp_path_factory.mktemp("shared")
    with ScriptedServer() as server:
        with pytest.MonkeyPatch.context() as monkeypatch:
            isolate(folder, monkeypatch)
            env = os.environ | {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "sk-scripted-key"}
        for name in ("home", "workspace"):
            (folder / name).mkdir()
        yield SimpleNamespace(home=folder / "home", workspace=folder / "workspace", server=server, env=env)


def isolate(tmp_path, monkeypatch):
    """No test sees the developer's keys, settings or data. Downloads still share the real cache."""
    for name in list(os.environ):
        if name.startswith(THEIRS):
            monkeypatch.delenv(name)
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("RETINUE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("RETINUE_EMBEDDINGS__MODEL", "none")
    monkeypatch.setenv("RETINUE_WEB__SEARCH", "none")
    monkeypatch.setenv("RETINUE_LEARN", "false")  # so that a goal's usage is its script's; tests of learning set it
    monkeypatch.setenv("OLLAMA_HOST", "none")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")  # no SDK may ask a metadata address for credentials
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("RETINUE_LOCAL_SERVERS", "[]")


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir(exist_ok=True)
    return tmp_path / "home"


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


@pytest.fixture
def settings(home, workspace):
    return load_settings(workspace=workspace)


@pytest.fixture
def server(monkeypatch):
    """A scripted model that the environment points to."""
    with ScriptedServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-scripted-key")
        yield server


@pytest.fixture
def run(server, workspace):
    """Run a goal in this process against the scripted model. The verifier's model is asked only if told."""

    async def run(goal, **settings):
        return await retinue.arun(goal, **{"workspace": workspace, "thread": "t", "verify": "checks"} | settings)

    return run


@pytest.fixture
def cli(workspace):
    """Run the real command in the workspace."""

    def run(*arguments, stdin="", cwd=workspace):
        return run_retinue(list(map(str, arguments)), stdin, cwd, timeout=150)

    return run
