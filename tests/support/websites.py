"""A loopback web server whose replies a test sets."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))


class Website:
    """`serve(path, body)` gives text, bytes or JSON. A function of the handler as `body` writes its own reply."""

    def __init__(self, tls=None):
        self.routes, self.requests, self.closed = {}, [], threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self._server.handle_error = lambda *_: None  # clients hang up on purpose
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"

    def serve(self, path, body="", status=200, **headers):
        self.routes[path] = (body, status, headers)
        return self.url + path

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.request_seen = Request(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, sent)
        self.server.site.requests.append(self.request_seen)
        body, status, headers = self.server.site.routes.get(urlsplit(self.path).path, ("Not here", 404, {}))
        if callable(body):
            body(self)
        else:
            self.reply(body, status, **headers)

    do_POST = do_GET

    def reply(self, body, status=200, **headers):
        kind = "application/json" if isinstance(body, dict) else "text/html"
        body = json.dumps(body) if isinstance(body, dict) else body
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in ({"content_type": kind, "content_length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def configured(settings, environment=None, **web):
    """`settings` with other web settings, and with only these environment variables."""
    changed = settings.model_copy(update={"web": settings.web.model_copy(update=web)})
    changed._environment = environment or {}
    return changed
