"""What a new user does in the page, and what they must be told. One `retinue ui` and one Chromium serve every test."""

import asyncio
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from unittest.mock import patch

import pytest
from browsing import give, press, verdict_of, visit
from libraries import native
from pages import Ui
from playwright.sync_api import expect
from roles import respond
from sample_documents import pdf
from scripted import Fail, ScriptedServer, call, in_turn, shell

from retinue.checkpoints import keys
from retinue.checkpoints.event_log import EventLog
from retinue.checkpoints.ledger import Caps, Expense, Ledger
from retinue.checkpoints.sqlite import SqliteDatabase
from retinue.checkpoints.threads import Threads
from retinue.config.loading import load_settings
from retinue.config.thread_settings import kept
from retinue.events import Event
from retinue.results import Result, Usage

pytestmark = pytest.mark.needs("chromium")

KEY = "sk-the-right-key"
QUIET = 'verify = "checks"\nembeddings = {model = "none"}\nweb = {search = "none"}\n'


@pytest.fixture(scope="module")
def ui(tmp_path_factory):
    home = tmp_path_factory.mktemp("page") / "home"
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("RETINUE_", "OPENAI_"))}
    with patch.dict(os.environ, clean | {"OLLAMA_HOST": "none", "RETINUE_CACHE": f"{home}-cache"}, clear=True):
        (ui := Ui(home)).start()
    yield ui
    ui.stop()


@pytest.fixture
def model():
    """A provider that wants its key, and has one model."""
    with ScriptedServer(in_turn(respond())) as server:

        class Guarded(server.RequestHandlerClass):
            def do_GET(self):
                if self.headers.get("Authorization") == f"Bearer {KEY}":
                    return super().do_GET()
                return self._json(401, {"error": {"message": "Incorrect API key"}})

        server.RequestHandlerClass = Guarded
        yield server


@pytest.fixture
def configure(ui, model):
    def configure(more="", address=model.url):
        (ui.home / "config.toml").write_text(f'{QUIET}base_url = "{address}"\napi_key = "{KEY}"\n{more}\n')

    configure()
    return configure


@pytest.fixture
def page(ui, tab, configure):
    tab.goto(ui.address)
    tab.get_by_label("Goal", exact=True).wait_for()  # or it could read the settings while a test rewrites them
    return tab


@pytest.fixture
def stored(ui, workspace):
    """Run `write(database, settings)` on the page's own store, beside Playwright's event loop."""

    async def opened(write):
        database = SqliteDatabase(ui.home)
        await write(database, kept(load_settings(workspace=workspace)))
        await database.close()

    with ThreadPoolExecutor(1) as pool:
        yield lambda write: pool.submit(asyncio.run, opened(write)).result()


def choose(page, name, content):
    data = content if isinstance(content, bytes) else content.encode()
    page.locator("[type=file]").set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})


def confirm(page, verb):
    page.get_by_role("dialog").get_by_role("button", name=verb).click()


def save_model(page, **fields):
    for name, value in fields.items():
        page.get_by_label({"key": "API key"}.get(name, name.capitalize()), exact=True).fill(value)
    press(page, "Save")


def listed(page):
    return page.get_by_role("navigation", name="Threads").get_by_role("link")


def exported(page):
    with page.expect_download() as download:
        press(page, "Export as Markdown")
    return Path(download.value.path()).read_text()


def test_a_tool_file_is_listed_and_a_second_of_its_name_replaces_nothing_unasked(page):
    pytest.importorskip("uvloop")  # uvicorn takes it when it is there
    visit(page, "Tools")
    choose(page, "tools.py", native("shout", "return text.upper()") + native("whisper", "return text.lower()"))
    expect(page.locator("code.name", has_text="whisper")).to_be_visible()

    choose(page, "tools.py", native("shout", "return text + '!'"))
    expect(page.get_by_role("dialog")).to_contain_text("replaces your shout. Only the earlier tools.py has whisper")
    confirm(page, "Cancel")
    choose(page, "tools.py", "def (")
    expect(page.get_by_role("alert")).to_contain_text("tools.py")
    choose(page, "tools.py", native("hum", "return 'mm'"))
    expect(page.locator("code.name")).to_contain_text(["hum", "shout", "whisper"])
    expect(page.get_by_role("alert")).to_have_count(0)

    choose(page, "tools.py", native("shout", "return text + '!'"))
    confirm(page, "Replace")
    expect(page.locator("code.name", has_text="whisper")).to_have_count(0)


def test_an_upload_never_destroys_a_document_of_its_name(page):
    visit(page, "Documents")
    report = page.get_by_role("status", name="Import")
    choose(page, "report.pdf", pdf("The harbour is deep."))
    expect(report).to_contain_text("1 added")
    choose(page, "report.pdf", pdf("The lighthouse is tall."))
    expect(report).to_contain_text("kept as report-2.pdf")
    choose(page, "report.pdf", b"")
    expect(report).to_contain_text("report.pdf failed")
    choose(page, "report.pdf", pdf("The harbour is deep."))
    expect(report).to_contain_text("1 unchanged")
    for word, name in (("harbour", "report.pdf"), ("lighthouse", "report-2.pdf")):
        page.get_by_label("Search passages").fill(word)
        expect(page.locator(".list li", has_text=word).locator("strong")).to_have_text([name])


def test_an_import_names_what_it_skipped(page, workspace):
    files = {"notes.md": "Tides.", "photo.png": "\0" * 99, "id_rsa": "x", ".gitignore": "old.md", "old.md": "Old."}
    for name, text in files.items():
        (workspace / name).write_text(text)
    visit(page, "Documents")
    press(page, "Import a folder")
    page.get_by_label("Path").fill(str(workspace))
    confirm(page, "Import")
    for words in ("1 added, 4 skipped", "photo.png skipped", "id_rsa skipped", "old.md skipped. Git would ignore it"):
        expect(page.get_by_role("status", name="Import")).to_contain_text(words)


def test_a_first_model_is_checked_and_each_mistake_is_explained(ui, tab, model):
    (ui.home / "config.toml").write_text(QUIET)
    tab.goto(ui.address)
    tab.get_by_role("radio", name="Another server").press("Space")
    problem = tab.get_by_role("alert")
    save_model(tab, address=model.url, key="sk-wrong-key", model="scripted")
    expect(problem).to_contain_text("refused the API key; set a valid one under Model.")
    tab.get_by_label("API key", exact=True).fill(KEY)
    expect(problem).to_have_count(0)
    save_model(tab, address=f"{model.url}/chat")
    expect(problem).to_contain_text(f"change the address to {model.url}.")
    save_model(tab, address=model.url, model="scriptde")
    expect(problem).to_contain_text("no model called scriptde; name one that it lists, such as scripted.")
    save_model(tab, model="scripted")
    expect(tab.locator(".note.good")).to_contain_text("Goals will run on scripted")
    assert model.requests == []
    model.pages = {}
    save_model(tab)
    expect(tab.locator(".note.warning[role=status]")).to_contain_text("Saved, but not confirmed")
    visit(tab, "New goal")
    expect(tab.get_by_label("Goal", exact=True)).to_be_visible()


def test_the_model_form_keeps_its_word_on_the_key_and_the_price(page, ui, configure, model):
    configure('model = "dear"\nprice = {input = 30, output = 60}', address=f"{model.url}/wrong")
    visit(page, "Model")
    key, price = page.get_by_label("API key", exact=True), page.get_by_label("USD per million input tokens")
    expect(price).to_have_value("30")
    page.get_by_label("Address").fill(model.url)
    page.get_by_label("Model", exact=True).fill("scripted")
    expect(key).to_have_attribute("placeholder", "A key is stored. Leave this empty to keep it.")
    expect(price).to_have_value("")
    press(page, "Save")
    expect(page.locator(".note.good")).to_be_visible()
    settings = load_settings(home=ui.home)
    assert (settings.api_key.get_secret_value(), settings.price) == (KEY, None)

    with ScriptedServer() as other:
        page.get_by_label("Address").fill(other.url)
        expect(key).to_have_attribute("placeholder", "The stored key is for the old address, and will be removed.")
        page.get_by_label("Keep the stored key").check()
        press(page, "Save")
        expect(page.locator(".note.good")).to_be_visible()
    assert load_settings(home=ui.home).api_key.get_secret_value() == KEY


def test_a_goal_pauses_at_a_closed_port_and_goes_on_once_the_address_and_the_name_are_right(page, configure, model):
    model.script = lambda asked: respond() if asked["model"] == "scripted" else Fail(404, code="model_not_found")
    with socket.socket() as closed:  # bound, so that nobody else can listen there
        closed.bind(("127.0.0.1", 0))
        configure('model = "scriptde"', address=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
        give(page, "Reach the model")
        expect(page.locator(".dock")).to_contain_text("Check that its server is running, and the address under Model.")
    expect(page.get_by_text("Retrying")).to_have_count(0)
    visit(page, "Change the model")
    save_model(page, address=model.url, key=KEY, model="scripted")
    page.get_by_role("button", name="Resume the goal").wait_for()
    listed(page).first.click()
    expect(page.locator(".dock")).not_to_contain_text("cannot be reached")
    press(page, "Resume")
    expect(verdict_of(page, "unverified")).to_be_visible()


def test_costs_account_for_every_thread(page, stored):
    async def spend(database, settings):
        ledger, cost = Ledger(database, "local"), Decimal(1)
        for name in (f"Errand {number}" for number in range(35)):
            await Threads(database).set_goal(name, "local", name, "m", settings)
            held = await ledger.reserve(Expense(name, name, "root", "", "planner", "m", 1), cost, cost, Caps(9, cost))
            await ledger.settle(held, Usage(model_calls=1, cost_usd=cost))

    stored(spend)
    visit(page, "Costs")
    expect(page.get_by_role("row").filter(has_text="Show the other")).to_contain_text("$15.00")
    page.get_by_role("button", name="Show the other").click()
    expect(page.get_by_role("row").filter(has_text="Errand")).to_have_count(35)


def test_threads_are_found_by_any_words_of_any_of_their_goals(page, stored):
    async def write(database, settings):
        for goal in ("Plan a quiet trip to Zürich", "Add the funicular", "Print it"):
            await Threads(database).set_goal("trip", "local", goal, goal, settings)
            await EventLog(database, "trip").append(Event("goal", "root", {"text": goal}, goal))
        await Threads(database).set_goal("other", "local", "Plan a party", "m", settings)

    stored(write)
    for words in ("trip plan", "funicular", "ZÜRICH", "zurich"):
        page.get_by_label("Search threads").fill("volcano")
        expect(listed(page)).to_have_count(0)
        page.get_by_label("Search threads").fill(words)
        expect(listed(page)).to_contain_text(["Zürich"])
        expect(listed(page)).to_have_count(1)


def test_the_poll_is_listed_once_a_small_model_has_held_one(page, stored):
    async def write(database, settings):
        reply = {
            "text": "",
            "reasoning": "",
            "purpose": "planner",
            "calls": 0,
            "usage": Usage().model_dump(mode="json"),
        }
        await Threads(database).set_goal("small", "local", "Add up", "m", settings)
        await EventLog(database, "small").append(Event("reply", "root", reply, keys.attempt_reply(step="s", number=0)))

    stored(write)
    page.goto(f"{page.url.partition('#')[0]}#/threads/small")
    expect(page.locator(".nodes")).to_contain_text("Poll")


def test_a_draft_comes_back_whole_and_is_sent_whole_whatever_its_files_are_called(page, model, workspace):
    names = ["Screenshot at 9.41.00\u202fAM.png", "議事録\u3000一月.txt"]
    page.get_by_label("Goal", exact=True).fill("File these")
    for name in names:
        choose(page, name, name)
    press(page, "Options")
    page.get_by_label("Budget").fill("2")
    page.get_by_label("Workspace").fill(str(workspace))
    page.get_by_label("Change nothing until").check()
    visit(page, "Costs")
    page.reload()
    visit(page, "New goal")
    expect(page.get_by_label("Goal", exact=True)).to_have_value("File these")
    expect(page.get_by_role("list", name="Attached files").get_by_role("listitem")).to_have_count(2)
    expect(page.get_by_label("Budget")).to_have_value("2")
    expect(page.get_by_label("Change nothing until")).to_be_checked()

    choose(page, long := f"{'x' * 300}.txt", "text")
    press(page, "Start")
    expect(page.get_by_role("alert")).to_contain_text(long)
    press(page, f"Remove {long}")
    expect(page.get_by_role("alert")).to_have_count(0)
    press(page, "Start")
    expect(page.get_by_role("group", name="Lead asks you to approve the plan")).to_be_visible()
    expect(page.get_by_role("complementary", name="Overview")).to_contain_text("of $2.00")
    expect(page.locator(".nodes")).not_to_contain_text("Poll")
    assert {path.name: path.read_text() for path in workspace.iterdir()} == {name: name for name in names}
    visit(page, "New goal")
    expect(page.get_by_label("Goal", exact=True)).to_have_value("")
    expect(page.get_by_role("list", name="Attached files")).to_have_count(0)


def test_an_edited_call_shows_what_ran_and_a_time_without_the_wait(page, configure, model, workspace):
    configure('approvals = {code_execution_tool = "ask"}')
    model.script = in_turn(shell("echo theirs > out"), respond())
    give(page, "Write it", workspace=workspace)
    page.get_by_role("button", name="Give up").wait_for()
    asked = time.monotonic()
    press(page, "Edit")
    page.get_by_label("code", exact=True).fill("sleep 1; echo mine > out")
    time.sleep(3)
    waited = time.monotonic() - asked
    press(page, "Approve as edited")
    expect(verdict_of(page, "unverified")).to_be_visible()
    since = time.monotonic() - asked
    line = page.locator(".call > summary")
    expect(line.locator("code")).to_have_text("sleep 1; echo mine > out")
    expect(line).to_contain_text("edited by you")
    assert 1 <= float(line.locator(".muted").inner_text().removesuffix(" s")) <= since - waited
    assert (workspace / "out").read_text() == "mine\n"
    assert "echo mine" in exported(page)


def test_a_goal_is_given_up_and_a_status_stays_beside_its_own_goal(page, model):
    model.script = in_turn(call("ask_user", question="Which moon?"), respond())
    give(page, "Fetch the moon")
    press(page, "Give up")
    confirm(page, "Give up")
    expect(verdict_of(page, "failed")).to_contain_text("You gave this goal up.")
    expect(page.locator(".request")).to_have_count(0)
    expect(listed(page).first).to_contain_text("Fetch the moon Failed")

    press(page, "Options")
    page.get_by_label("Checks").fill("true")
    page.get_by_label("Follow-up goal").fill("Count to three")
    press(page, "Start")
    expect(verdict_of(page, "achieved")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("Count to three")
    expect(listed(page).first.locator("> *")).to_contain_text(["Count to three", "after “Fetch the moon”", "Achieved"])


def test_a_fork_names_its_origin_and_shows_the_messages_that_it_is_sent(page, model):
    model.script = in_turn(call("ask_user", question="Which colour?"), respond())
    give(page, "Paint the shed")
    page.get_by_label("Your answer").fill("Green")
    visit(page, "Files")
    visit(page, "Activity")
    expect(page.get_by_label("Your answer")).to_have_value("Green")
    page.get_by_label("Message").fill("Use two coats.")
    press(page, "Send")
    page.get_by_text("It is read at the next step").wait_for()
    press(page, "Answer")
    expect(verdict_of(page, "unverified")).to_be_visible()
    origin = page.url.removesuffix("/")

    press(page, "Fork")
    confirm(page, "Fork")
    expect(page.locator(".origin")).to_contain_text("A fork of Paint the shed. They share one folder")
    expect(listed(page).first).to_contain_text("Fork")
    page.get_by_label("Message").fill("Make it three.")
    press(page, "Send")
    expect(page.locator(".said", has_text="Make it three.")).to_be_visible()
    press(page, "Resume")
    expect(verdict_of(page, "unverified")).to_be_visible()
    expect(page.locator(".said")).to_have_text(["Paint the shed", "Use two coats.", "Make it three."])
    assert "Make it three." in model.requests[-1].text
    assert "Make it three." in exported(page)
    page.locator(".origin a").click()
    expect(page).to_have_url(origin)


def test_an_app_and_a_pdf_are_previewed_apart_from_the_page(page, ui, stored, workspace, model):
    async def write(database, settings):
        await Threads(database).set_goal("app", "local", "Make an app", "m", settings)
        await Threads(database).set_result("app", Result(thread_id="app", status="achieved"))

    stored(write)
    (workspace / "start.json").write_text("41")
    (workspace / "paper.pdf").write_bytes(pdf("A page"))
    (workspace / "app.html").write_text('<!doctype html><button>0</button><script type="module" src="a.js"></script>')
    (workspace / "a.js").write_text("""
        localStorage.setItem("count", await (await fetch("start.json")).json());
        const button = document.querySelector("button");
        button.onclick = () => (button.textContent = ++localStorage.count);
        button.textContent = localStorage.getItem("count");
    """)
    page.goto(f"{page.url.partition('#')[0]}#/threads/app/files/app.html")
    press(page, "Run")
    app = page.frame_locator("iframe[src^='preview/']")
    app.get_by_role("button", name="41").click()
    expect(app.get_by_role("button")).to_have_text("42")

    [frame] = page.main_frame.child_frames
    assert ui.token not in frame.url
    assert frame.evaluate("[origin, document.compatMode, Object.keys(localStorage)]") == [
        "null",
        "CSS1Compat",
        ["count"],
    ]
    for reach in ("parent.localStorage.length", "fetch('/api/threads')", f"fetch('{model.url}', {{mode: 'no-cors'}})"):
        assert frame.evaluate(f"(async () => {reach})().then(() => 'reached', () => 'refused')") == "refused", reach
    alone = page.context.new_page()
    alone.goto(frame.url)
    assert alone.evaluate("origin") == "null"
    alone.close()

    visit(page, "Workspace")
    with page.expect_event("framenavigated", lambda viewer: viewer.url.startswith("chrome-extension:")):
        visit(page, "paper.pdf")
