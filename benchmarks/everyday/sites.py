"""Small web sites on loopback for the research jobs. Run as a script, it is the server of one site."""

import json
import mimetypes
import socket
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from urllib.request import ProxyHandler, build_opener

from deskwork import STATE, keep, kept


def page(title: str, body: str, links: dict[str, str] | None = None) -> str:
    """An HTML page, with a menu of links from paths to labels."""
    menu = " | ".join(f'<a href="{path}">{label}</a>' for path, label in (links or {}).items())
    return f'<!doctype html><meta charset="utf-8"><title>{title}</title><nav>{menu}</nav><h1>{title}</h1>{body}'


def serve(name: str, pages: dict[str, str | bytes]) -> None:
    """Start a site, whose address becomes the placeholder `name`. The key `POST /path` answers a form."""
    keep(f"site-{name}", {path: (b.encode() if isinstance(b, str) else b).hex() for path, b in pages.items()})
    (STATE / f"posts-{name}.jsonl").touch()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        subprocess.Popen(
            [sys.executable, "-m", "sites", name, str(listener.fileno())],
            pass_fds=[listener.fileno()],
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        values = kept("values") if (STATE / "values.json").exists() else {}
        keep("values", values | {name: f"http://127.0.0.1:{listener.getsockname()[1]}"})


def address(name: str) -> str:
    """A site's address, with no slash at the end."""
    return kept("values")[name]


def fetch(name: str, path: str, form: bytes | None = None) -> bytes:
    """Get a page of a site, or post a form to it."""
    with build_opener(ProxyHandler({})).open(address(name) + path, form, timeout=10) as response:
        return response.read()


def posts(name: str) -> list[dict[str, str]]:
    """The fields of each form that the site took."""
    return [json.loads(line) for line in (STATE / f"posts-{name}.jsonl").read_text().splitlines()]


def _run(name: str, descriptor: int) -> None:
    pages = kept(f"site-{name}")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.reply(urlsplit(self.path).path)

        def do_POST(self) -> None:
            key = f"POST {urlsplit(self.path).path}"
            form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
            if key in pages:
                with (STATE / f"posts-{name}.jsonl").open("a") as log:
                    log.write(json.dumps(dict(parse_qsl(form))) + "\n")
            self.reply(key)

        def reply(self, key: str) -> None:
            if key not in pages:
                self.send_error(404)
                return
            body = bytes.fromhex(pages[key])
            self.send_response(200)
            self.send_header("Content-Type", mimetypes.guess_type(key)[0] or "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
    server.socket.close()
    server.socket = socket.socket(fileno=descriptor)
    server.serve_forever()


if __name__ == "__main__":
    _run(sys.argv[1], int(sys.argv[2]))
