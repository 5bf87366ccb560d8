from decimal import Decimal

import pytest

from retinue.config.editing import trust
from retinue.config.loading import FOLDER_CONFIG, load_settings, locate_home
from retinue.config.thread_settings import kept, with_options
from retinue.errors import UsageError


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


def test_each_source_comes_before_the_last(home, workspace, monkeypatch):
    trust(home, workspace)
    sources = [
        lambda: write(home / "config.toml", "max_steps = 1"),
        lambda: write(workspace / FOLDER_CONFIG, "max_steps = 2"),
        lambda: write(home / ".env", "RETINUE_MAX_STEPS=3"),
        lambda: write(workspace / ".env", "export RETINUE_MAX_STEPS='4' # why"),
        lambda: monkeypatch.setenv("RETINUE_MAX_STEPS", "5"),
    ]
    for expected, add in enumerate(sources, 1):
        add()
        assert load_settings(workspace=workspace, max_steps=None).max_steps == expected
    assert load_settings(workspace=workspace, max_steps=6).max_steps == 6


def test_tables_merge_across_sources(home, monkeypatch):
    write(home / "config.toml", "[sandbox]\nnetwork = false\nmax_processes = 10")
    monkeypatch.setenv("RETINUE_SANDBOX__MAX_PROCESSES", "20")
    monkeypatch.setenv("RETINUE_CHECKS", '["make test"]')
    settings = load_settings()
    assert (settings.sandbox.network, settings.sandbox.max_processes, settings.checks) == (False, 20, ["make test"])


def test_our_variables_come_before_openais_and_empty_ones_are_not_set(monkeypatch):
    for name, value in {"OPENAI_API_KEY": "theirs", "RETINUE_API_KEY": "ours", "OPENAI_BASE_URL": ""}.items():
        monkeypatch.setenv(name, value)
    settings = load_settings()
    assert (settings.api_key.get_secret_value(), settings.base_url) == ("ours", None)


def test_a_folder_counts_only_once_it_is_itself_trusted(home, workspace):
    write(workspace / ".env", "OPENAI_BASE_URL=http://127.0.0.1:1/v1\nTOKEN=t")
    write(workspace / FOLDER_CONFIG, '[sandbox]\nkind = "none"')

    def seen():
        settings = load_settings(workspace=workspace)
        return settings.trusted, settings.base_url, settings.sandbox.kind, settings.environment.get("TOKEN")

    trust(home, workspace.parent)
    assert seen() == (False, None, "auto", None)
    trust(home, workspace)
    assert seen() == (True, "http://127.0.0.1:1/v1", "none", "t")


def test_a_trusted_folder_cannot_move_the_home_or_the_workspace(home, workspace):
    trust(home, workspace)
    write(workspace / FOLDER_CONFIG, 'home = "/elsewhere"\nworkspace = "/"')
    settings = load_settings(workspace=workspace)
    assert (settings.home, settings.workspace) == (home, workspace)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_editors_save_them(home, encoding, newline):
    (home / "config.toml").write_text('project = "café"\nbudget = 0.1\n', encoding, newline=newline)
    (home / ".env").write_text("OPENAI_API_KEY=sk-1\nRETINUE_MODEL = m \n", encoding, newline=newline)
    settings = load_settings()
    assert (settings.project, settings.budget, settings.model) == ("café", Decimal("0.1"), "m")
    assert settings.api_key.get_secret_value() == "sk-1"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"model = gpt", r"config.toml is not valid TOML.*line 1"),
        (rb'cache = "C:\Users\me"', "single quotes"),
        ("# café".encode("cp1252"), "save it as UTF-8"),
        (b"budget = 1\n" + "yes = true".encode("utf-16-le"), "save it as UTF-8"),
        ("model =\u00a0'm'".encode(), "no-break"),
        ("model = \u201cm\u201d".encode(), "straight quotes"),
        (b"max_step = 3", "did you mean `max_steps`"),
        (b"[web]\ntimout = 3", "did you mean `web.timeout`"),
        (b"[sandbox]\nbudget = 3", "`budget` belongs at the top"),
        (b"[web]\ntimeout = 0", r"`web.timeout` in \S+config.toml is wrong: input should be greater than 0\.$"),
        (b"budget = inf", "finite"),
        (b'workspace = "~nobody-at-all/x"', "cannot be found"),
    ],
)
def test_a_broken_file_gets_one_sentence(home, data, message):
    (home / "config.toml").write_bytes(data)
    with pytest.raises(UsageError, match=message):
        load_settings()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("RETINUE_BUDGET", "lots", "`budget` in the environment"), ("RETINUE_CHECKS", "make", "must be JSON")],
)
def test_a_wrong_variable_is_named(monkeypatch, name, value, message):
    monkeypatch.setenv(name, value)
    with pytest.raises(UsageError, match=message):
        load_settings()


def test_a_virtual_environment_called_env_is_no_fault(home):
    (home / ".env").mkdir()
    assert load_settings().home == home


def test_the_default_home_is_found_from_a_folder_that_was_deleted(workspace, monkeypatch):
    monkeypatch.delenv("RETINUE_HOME")
    expected = locate_home()
    monkeypatch.chdir(workspace)
    workspace.rmdir()
    assert locate_home() == expected


def test_only_the_user_names_the_llama_server_and_by_its_full_path(home, workspace):
    write(workspace / ".env", "RETINUE_LLAMA_SERVER=/bin/true")
    assert with_options(load_settings(workspace=workspace), {"llama_server": "/bin/true"}).llama_server is None
    assert "llama_server" not in kept(load_settings(workspace=workspace, llama_server="/bin/true"))
    with pytest.raises(UsageError, match="full path"):
        load_settings(workspace=workspace, llama_server="llama-server")
