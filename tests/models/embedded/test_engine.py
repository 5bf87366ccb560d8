import asyncio
import fcntl
import json
import struct
import sys
from contextlib import suppress

import psutil
import pytest
from langchain_core.messages import HumanMessage

from retinue.models.chat import ModelRefused, Request

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"


def hosts(cache):
    return [json.loads(path.read_text()) for path in cache.glob("servers/*/address.json")]


async def ended(pid):
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            await asyncio.sleep(0.05)


@pytest.mark.downloads
@pytest.mark.timeout(600)
async def test_a_real_model_is_shared_restarted_and_ends_by_itself(catalog, settings, tmp_path):
    (settings.cache / "models").mkdir(parents=True, exist_ok=True)
    (cache := tmp_path / "cache").mkdir()
    (cache / "models").symlink_to(settings.cache / "models")  # the weights are shared; the server is this test's own
    first, second = (catalog(model=TINY, cache=cache, temperature=0) for _ in range(2))
    assert [offer.name for offer in await first.offers()] == [TINY] and not hosts(cache)

    model, _ = await asyncio.gather(first.get(), second.get())
    profile = model.profile
    assert (profile.name, profile.protocol, profile.window, profile.small, profile.local) == (
        TINY,
        "code",
        8192,
        True,
        True,
    )
    question = Request("Answer briefly. " * 80, [HumanMessage("What is the capital of France?")], max_output=24)
    reply = await model.complete(question)
    assert "Paris" in reply.message.text
    assert "reading its prompt" in first.notices[0]
    (saved,) = cache.glob("servers/*/prompts/*.bin")
    assert reply.tokens.input <= model.estimate(question) and model.cost(reply.tokens) == 0

    (host,) = hosts(cache)
    psutil.Process(host["pid"]).kill()
    await ended(host["pid"])
    with next(cache.glob("servers/*/alive")).open() as alive:  # its threads let go of it after the first has gone
        await asyncio.to_thread(fcntl.flock, alive, fcntl.LOCK_EX)
    held = await model.complete(Request("", question.messages, grammar='root ::= "yes" | "no"', max_output=16))
    assert held.message.text in ("yes", "no")

    for damaged in (False, True):
        written = saved.read_bytes()
        saved.write_bytes(written[:100] if damaged else written)
        later = catalog(model=TINY, cache=cache, temperature=0)
        reply = await (await later.get()).complete(question)
        await later.close()
        assert "Paris" in reply.message.text and reply.tokens.cached > 200 and saved.stat().st_size == len(written)
        assert damaged or not later.notices  # a new server, which did not have to read that start again

    (again,) = hosts(cache)
    assert again["key"] != host["key"]
    await first.close()
    await asyncio.sleep(2)
    assert hosts(cache) == [again]
    await second.close()
    await ended(again["pid"])
    assert not hosts(cache)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot be read"),
        (b"<html>", "not a whole GGUF"),
        (b"GGUF" + struct.pack("<IQQ", 3, 1, 5), "not a whole GGUF"),
        (b"GGUF" + struct.pack("<IQQ", 3, 0, 0), "could not load .*log says why"),
    ],
)
async def test_a_bad_file_gets_one_sentence(catalog, workspace, tmp_path, content, message):
    if content:
        (workspace / "mine.gguf").write_bytes(content)
    with pytest.raises(ModelRefused, match=message):
        await catalog(model="mine.gguf", cache=tmp_path / "cache").get()


STAND_IN = """
import json, os, sys
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        choice = {"index": 0, "delta": {"content": self.headers["Connection"]}, "finish_reason": "stop"}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\\n\\ndata: [DONE]\\n\\n".encode())

    def do_GET(self):
        known = self.path == "/health" or self.headers["Authorization"] == "Bearer " + os.environ["LLAMA_API_KEY"]
        self.send_response(200 if known else 401)
        self.end_headers()
        self.wfile.write(json.dumps({"default_generation_settings": {"n_ctx": 2222}}).encode())

HTTPServer(("127.0.0.1", int(sys.argv[sys.argv.index("--port") + 1])), Handler).serve_forever()
"""


@pytest.fixture
def own_server(catalog, workspace, tmp_path):
    """The user's own weights and server program, and a function that puts the program in its place."""
    (workspace / "mine.gguf").write_bytes(b"GGUF" + struct.pack("<IQQ", 3, 0, 0))
    program = tmp_path / "llama-server"

    def install():
        program.write_text(f"#!{sys.executable}{STAND_IN}")
        program.chmod(0o700)

    return catalog(model="mine.gguf", cache=tmp_path / "cache", llama_server=program), install


async def test_the_users_own_server_program_is_started_with_a_key_and_ended(own_server, tmp_path):
    models, install = own_server
    with pytest.raises(ModelRefused, match="is not a program"):
        await models.get()
    install()
    assert (await models.get()).profile.window == 2222
    (host,) = hosts(tmp_path / "cache")
    assert host["key"] not in " ".join(psutil.Process(host["pid"]).cmdline())
    await models.close()
    await ended(host["pid"])


async def test_no_connection_is_kept_since_the_server_hangs_up_after_a_stream(own_server):
    models, install = own_server
    install()
    reply = await (await models.get()).complete(Request("", [HumanMessage("Which Connection header is this?")]))
    await models.close()
    assert reply.message.text == "close"
