"""An OpenAI-compatible server on loopback whose replies are a function of the request."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    """One reply. `calls` are (name, arguments) pairs; arguments given as a string are sent as they are."""

    text: str = ""
    calls: list = field(default_factory=list)
    reasoning: str = ""
    finish: str | None = None
    delay: float = 0
    break_stream: bool = False
    midway: threading.Event | None = None
    """The stream stops after the first half of `text` until this is set."""


@dataclass
class Fail:
    status: int
    message: str = "scripted failure"
    code: str | None = None
    headers: dict = field(default_factory=dict)


def call(name, /, **arguments):
    return Say(calls=[(name, arguments)])


def together(*replies):
    return Say(calls=[one for reply in replies for one in reply.calls])


def keep(*changes):
    return call("keep_memories", changes=list(changes))


def shell(code, session=0):
    return call("code_execution_tool", runtime="terminal", code=code, session=session)


class Asked(dict):
    """A request's body, with short cuts."""

    headers: dict
    size: int

    @property
    def texts(self):
        return [_text(message) for message in self["messages"]]

    @property
    def text(self):
        return "\n".join(self.texts)

    @property
    def last(self):
        return self.texts[-1]

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.get("tools", [])]

    @property
    def turn(self):
        """How many replies this conversation already has."""
        return sum(message["role"] == "assistant" for message in self["messages"])

    @property
    def results(self):
        return [_text(message) for message in self["messages"] if message["role"] == "tool"]


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def in_turn(*replies):
    """A script that gives each conversation these replies in order, and then the last one again."""
    return lambda asked: replies[min(asked.turn, len(replies) - 1)]


class ScriptedServer(ThreadingHTTPServer):
    """Set `script` to a function from `Asked` to `Say`, `Fail` or text. `pages` answers GET requests by path.

    The call that decides what to remember after a goal is answered by `learner`, and recorded in `learning`.
    The verifier's call for a goal's criteria is answered by `criteria`, and recorded in `criteria_requests`.
    A small model's reading of a goal is answered by `reading`, and recorded in `readings`.
    """

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, script=None, port=0, keep_requests=True):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script = script or in_turn("Hello.")
        listed = {"id": "scripted", "context_length": 128_000, "pricing": {"prompt": "0", "completion": "0"}}
        self.pages = {"/v1/models": {"data": [listed]}}
        self.keep_requests = keep_requests
        self.requests = []
        self.criteria = in_turn(call("criteria", criteria=[{"text": "The goal is met."}]))
        self.criteria_requests = []
        self.reading, self.readings = in_turn("{}"), []
        self.learner, self.learning = lambda _: keep(), []
        self.billed = []  # (model, input tokens, output tokens) of each reply that was begun

    @property
    def url(self):
        return f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        import sys

        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        page = self.server.pages.get(self.path.split("?")[0])
        self._json(*((200, page) if page is not None else (404, {"error": {"message": "not found"}})))

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if "/chat/completions" not in self.path:
            return self.do_GET()
        try:
            asked = Asked(json.loads(body))
        except ValueError:  # the client was killed while it sent this
            self.close_connection = True
            return None
        asked.headers, asked.size = dict(self.headers), len(body)
        script, log = self.server.script, self.server.requests
        if asked.tools == ["keep_memories"]:
            script, log = self.server.learner, self.server.learning
        if asked.tools == ["criteria"]:
            script, log = self.server.criteria, self.server.criteria_requests
        if asked.last.startswith('Classify: "'):
            script, log = self.server.reading, self.server.readings
        if self.server.keep_requests:
            log.append(asked)
        reply = script(asked)
        if isinstance(reply, Fail):
            return self._json(reply.status, {"error": {"message": reply.message, "code": reply.code}}, reply.headers)
        with suppress(ConnectionError):
            self._reply(asked, Say(reply) if isinstance(reply, str) else reply)
        return None

    def _reply(self, asked, say):
        calls = [
            {
                "index": index,
                "id": f"call_{index}",  # repeats from reply to reply, as on some real servers
                "type": "function",
                "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
            }
            for index, (name, given) in enumerate(say.calls)
        ]
        limit = asked.get("max_tokens") or asked.get("max_completion_tokens") or 10**9
        spent = asked.size // 4, min(limit, 1 + (len(say.text) + len(json.dumps(say.calls))) // 4)
        self.server.billed.append((asked["model"], *spent))
        usage = {"prompt_tokens": spent[0], "completion_tokens": spent[1], "total_tokens": sum(spent)}
        finish = say.finish or ("tool_calls" if calls else "stop")
        head = {"id": "chatcmpl-1", "created": 0, "model": asked["model"]}
        time.sleep(say.delay)
        if not asked.get("stream"):
            message = {"role": "assistant", "content": say.text or None} | ({"tool_calls": calls} if calls else {})
            choice = {"index": 0, "message": message, "finish_reason": finish}
            return self._json(200, head | {"object": "chat.completion", "choices": [choice], "usage": usage})

        half = len(say.text) // 2
        deltas = [{"role": "assistant"} | ({"reasoning_content": say.reasoning} if say.reasoning else {})]
        deltas += [{"content": part} for part in (say.text[:half], say.text[half:]) if part]
        for one in calls:
            whole = one["function"]["arguments"]
            start, end = whole[: len(whole) * 2 // 3], whole[len(whole) * 2 // 3 :]
            deltas.append({"tool_calls": [one | {"function": one["function"] | {"arguments": start}}]})
            deltas.append({"tool_calls": [{"index": one["index"], "function": {"arguments": end}}]})
        chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
        if not say.break_stream:
            chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
            if asked.get("stream_options", {}).get("include_usage"):
                chunks.append({"choices": [], "usage": usage})
        events = [json.dumps(head | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
        events += [] if say.break_stream else ["[DONE]"]
        self.close_connection = say.break_stream
        stream = "".join(f"data: {event}\n\n" for event in events).encode()
        if say.midway:
            *_, rest = stream.split(b"\n\n", 2)
            self._send(200, stream.removesuffix(rest), {"Content-Type": "text/event-stream"}, missing=len(rest))
            say.midway.wait(120)
            return self.wfile.write(rest)
        return self._send(200, stream, {"Content-Type": "text/event-stream"}, missing=100 * say.break_stream)

    def _json(self, status, value, headers=None):
        self._send(status, json.dumps(value).encode(), {"Content-Type": "application/json", **(headers or {})})

    def _send(self, status, body, headers, missing=0):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body) + missing}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
