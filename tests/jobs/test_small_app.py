import os
import re
import subprocess
import sys
import threading

import httpx
import psutil
import pytest
from background import gone, wait_until
from daemons import free_port
from plays import images, judged, play
from roles import cast, is_verifier, respond
from scripted import Say, call, shell
from websites import Website

GAME = """
board, player = list("123456789"), "X"
LINES = ["012", "345", "678", "036", "147", "258", "048", "246"]
while True:
    print("\\n".join(" ".join(board[row : row + 3]) for row in (0, 3, 6)))
    while not ((move := input(f"{player}, your square: ").strip()).isdigit() and move in board):
        print("Choose a free square.")
    board[int(move) - 1] = player
    if any(all(board[int(square)] == player for square in line) for line in LINES):
        print(player, "wins")
        break
    if set(board) == {"X", "O"}:
        print("Draw")
        break
    player = "O" if player == "X" else "X"
"""
COUNTER = """
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PAGE = '''<!doctype html><title>Counter</title><p id=count></p><button>Add one</button><script>
const show = async reply => count.textContent = `Clicks: ${await (await reply).text()}`;
document.querySelector("button").onclick = () => show(fetch("/click", {method: "POST"}));
show(fetch("/count"));
</script>'''
clicks = []

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write((PAGE if self.path == "/" else str(len(clicks))).encode())

    def do_POST(self):
        clicks.append(1)
        self.do_GET()

server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
print("Ready")
server.serve_forever()
"""
DESKTOP = """
import itertools, tkinter
window, clicks = tkinter.Tk(), itertools.count()
count = lambda: window.title(f"Clicks: {next(clicks)}")
tkinter.Button(window, text="Add one", command=count, width=20, height=5).pack(fill="both", expand=True)
count()
window.mainloop()
"""


@pytest.fixture
def job(example):
    return example("small-app")


def test_a_terminal_game_is_played_through_input(job, server):
    def player(asked):
        yield call("write_file", path="tictactoe.py", content=GAME)
        screen = yield shell("python tictactoe.py", session=1)
        assert "X, your square" in screen
        assert "Choose a free square" in (yield call("input", keyboard="ten", session=1))
        while "waiting for input" in screen:
            board = re.findall(r"^[1-9XO] [1-9XO] [1-9XO]$", screen, re.MULTILINE)[-3:]
            screen = yield call("input", keyboard=re.search(r"\d", "".join(board))[0], session=1)
        yield respond(f"I wrote tictactoe.py and played it: {re.search(r'[XO] wins|Draw', screen)[0]}.")

    def verifier(asked):
        screen = yield shell("python tictactoe.py")
        for square in "142596":
            screen = yield call("input", keyboard=square)
        yield judged("O wins" in screen, screen)

    server.script = cast(play(player), play(verifier))
    assert job.problems("game")
    assert job.run("--file", job.folder / "game.md")["answer"].endswith("X wins.")
    assert not job.problems("game")


def start_counter(port):
    yield call("write_file", path="counter.py", content=COUNTER)
    yield shell(f"python counter.py {port} >$TMPDIR/log 2>&1 & until grep -s Ready $TMPDIR/log; do sleep 0.1; done", 1)


def click(port, times):
    """Returns the count before and after."""
    yield call("browser", action="open", url=f"http://127.0.0.1:{port}")
    page = yield call("browser", action="read", text="Clicks:")
    before = int(re.search(r"Clicks: (\d+)", page)[1])
    for number in range(before + 1, before + times + 1):
        page = yield call("browser", action="click", element=re.search(r'\[(\w+)\] button "Add one"', page)[1])
        if f"Clicks: {number}" not in page:
            page = yield call("browser", action="read", text=f"Clicks: {number}")
    return before, int(re.search(r"Clicks: (\d+)", page)[1])


def count_at(port):
    try:
        return int(httpx.get(f"http://127.0.0.1:{port}/count", trust_env=False).text)
    except httpx.TransportError:
        return None


@pytest.mark.needs("chromium")
def test_a_service_is_tried_in_the_browser_without_asking_and_ends_with_the_thread(job, server):
    port = free_port()

    def developer(asked):
        yield from start_counter(port)
        assert "browser" in (yield call("find_tool", query="click a button on a web page"))
        assert "Clicks" not in (yield call("webpage_content_tool", url=f"http://127.0.0.1:{port}"))
        assert (yield from click(port, 2)) == (0, 2)
        yield call("browser", action="screenshot", path="counter.png")
        yield respond("The counter in counter.py works; see counter.png.")

    def verifier(asked):
        counts = yield from click(port, 1)
        yield judged(counts == (2, 3), f"The count went {counts}.")

    server.script = cast(play(developer), play(verifier))
    goal = job.goal("counter.md").replace("8766", str(port))
    result = job.run(goal, "--thread", "app", "--set", "vision=true")
    assert result["files_changed"] == ["counter.png", "counter.py"]
    assert len(images([asked for asked in server.requests if not is_verifier(asked)][-1])) == 1
    wait_until(lambda: count_at(port) is None)
    assert not job.problems("counter")


def test_a_service_that_the_user_keeps_runs_until_they_stop_it(job, server, cli):
    port = free_port()

    def developer(asked):
        yield from start_counter(port)
        yield respond("It is running.")

    def verifier(asked):
        count = yield call("webpage_content_tool", url=f"http://127.0.0.1:{port}/count")
        yield judged("\n0\n" in count, count)

    server.script = cast(play(developer), play(verifier))
    try:
        job.run(f"Start a click counter on port {port}.", "--thread", "app", "--keep-running", "--yes")
        assert count_at(port) == 0
    finally:
        cli("stop", "app", "--kill")
    wait_until(lambda: count_at(port) is None)


@pytest.mark.needs("chromium")
def test_a_kill_leaves_no_browser_and_the_resumed_agent_is_told_of_its_page(server, cli, workspace):
    opened = threading.Event()

    def agent(asked):
        yield call("browser", action="open", url=site.serve("/", "<button>Go</button>"))
        yield respond((yield call("browser", action="click", element="Go")))

    def script(asked):
        if asked.turn == 1 and not opened.is_set():
            opened.set()
            return Say(delay=120)
        return play(agent)(asked)

    server.script = script
    command = [sys.executable, "-m", "retinue", "run", "Press the button.", "--thread=t", "--yes", "--verify=checks"]
    with Website() as site, subprocess.Popen(command, cwd=workspace) as runner:
        try:
            assert opened.wait(90)
            started = psutil.Process(runner.pid).children(recursive=True)
            names = {each.pid: each.info["name"] or "" for each in psutil.process_iter(["name"])}
            assert any("chrom" in names.get(each.pid, "") for each in started)
        finally:
            runner.kill()
        wait_until(lambda: all(map(gone, started)))
        assert "A page is lost when the run pauses or is resumed" in cli("resume", "t").stdout


@pytest.mark.needs("Xvfb", "xdotool", "bwrap")
def test_a_desktop_app_is_clicked_under_xvfb_inside_the_sandbox(job, server, tmp_path):
    def try_desktop(times):
        yield shell("Xvfb -displayfd 3 -noreset 3> $TMPDIR/n & until [ -s $TMPDIR/n ]; do sleep 0.1; done")
        yield shell("export DISPLAY=:$(cat $TMPDIR/n); python desktop.py &")
        find = "timeout 20 xdotool search --sync --onlyvisible --name"
        yield shell(f"{find} Clicks mousemove --window %1 20 15 click --repeat {times} 1")
        return (yield shell(f"{find} 'Clicks: {times}' getwindowname; touch {tmp_path}/escaped 2> /dev/null"))

    def developer(asked):
        yield call("write_file", path="desktop.py", content=DESKTOP)
        title = re.search(r"Clicks: \d+", (yield from try_desktop(3)))[0]
        yield respond(f"The title is {title}.")

    def verifier(asked):
        title = yield from try_desktop(2)
        yield judged("Clicks: 2" in title, title)

    def screens():
        mine = [each for each in psutil.process_iter(["name", "cwd"]) if each.info["cwd"] == os.fspath(job.workspace)]
        return [each for each in mine if each.info["name"] == "Xvfb"]

    def script(asked):
        seen.extend(screens())
        return cast(play(developer), play(verifier))(asked)

    server.script, seen = script, []
    assert job.run("--file", job.folder / "desktop.md")["answer"] == "The title is Clicks: 3."
    assert not (tmp_path / "escaped").exists()
    assert seen
    wait_until(lambda: not screens())
    assert not job.problems("desktop")
