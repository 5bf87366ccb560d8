"""Real servers on free loopback ports, each started and ended by the test that uses it."""

import itertools
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

CHECKOUT = Path(__file__).resolve().parents[2]
_FOREIGN = ("RETINUE_", "OPENAI_", "ANTHROPIC_", "GOOGLE_API", "AZURE_", "LANGSMITH_", "LANGCHAIN_", "PG", "DATABASE_")
READY = "eady to accept connections"  # as both PostgreSQL and Redis log it
_TURNS = itertools.count(secrets.randbelow(500))


def free_port():
    """One that stays free: it is this worker's alone, and below those that the kernel hands to other sockets."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")) % 24
    for _ in range(500):
        port = 20_000 + 500 * worker + next(_TURNS) % 500
        with suppress(OSError), socket.socket() as trial:
            trial.bind(("127.0.0.1", port))
            return port
    raise OSError("None of this worker's ports is free.")


def environment(home, model, **more):
    return {name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN)} | {
        "RETINUE_HOME": str(home),
        "RETINUE_EMBEDDINGS__MODEL": "none",
        "RETINUE_WEB__SEARCH": "none",
        "OLLAMA_HOST": "none",
        "OPENAI_BASE_URL": model.url,
        "OPENAI_API_KEY": "sk-scripted-key",
        "LANGGRAPH_CLI_NO_ANALYTICS": "1",
        "LANGGRAPH_NO_VERSION_CHECK": "1",
        **more,
    }


class Daemon:
    def __init__(self, command, log, port, *, ending=signal.SIGTERM, **options):
        self.log, self.port, self._ending = Path(log), port, ending
        self.url = f"http://127.0.0.1:{port}"
        self._command, self._options = list(map(str, command)), options
        self.start()

    def start(self):
        with self.log.open("ab") as output:
            self._log_start = output.tell()
            self.process = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                start_new_session=True, **self._options,
            )  # fmt: skip
        return self

    def until(self, ready, seconds=150):
        deadline = time.monotonic() + seconds
        while not ready():
            assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()[-6000:]
            time.sleep(0.1)
        return self

    def until_logged(self, words):
        return self.until(lambda: words.encode() in self.log.read_bytes()[self._log_start :])

    def until_served(self, path):
        def answers():
            with suppress(httpx.TransportError):
                return httpx.get(self.url + path, trust_env=False).is_success

        return self.until(answers)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self, ending=None):
        self.process.send_signal(ending or self._ending)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(30)
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@contextmanager
def postgres(*options):
    with postgres_daemon(*options) as daemon:
        yield daemon.url


@contextmanager
def redis(password="redis-password"):
    with redis_daemon(password) as daemon:
        yield daemon.url


@contextmanager
def postgres_daemon(*options):
    """PostgreSQL refuses to run as root, so there it runs as nobody."""
    user = {"user": 65534, "group": 65534} if os.geteuid() == 0 else {}
    port, password = free_port(), secrets.token_hex(8)
    with tempfile.TemporaryDirectory() as name:
        folder, programs = Path(name), Path(shutil.which("initdb")).resolve().parent
        (folder / "password").write_text(password)
        for path in (folder, folder / "password") if user else ():
            os.chown(path, 65534, 65534)
        create = ["-U", "retinue", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(
            [programs / "initdb", "data", *create], cwd=folder, check=True, stdout=subprocess.DEVNULL, **user
        )
        command = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", *options]
        with Daemon(command, folder / "log", port, ending=signal.SIGINT, cwd=folder, **user) as daemon:
            daemon.url = f"postgresql://retinue:{password}@127.0.0.1:{port}/postgres"
            yield daemon.until_logged(READY)


@contextmanager
def redis_daemon(password="redis-password"):
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--requirepass", password]
        with Daemon(command, Path(folder, "log"), port, cwd=folder) as daemon:
            daemon.url = f"redis://{f':{password}@' if password else ''}127.0.0.1:{port}"
            yield daemon.until_logged(READY)


def studio(folder, env):
    port = free_port()
    command = [sys.executable, "-m", "retinue", "studio", "--no-browser", "--port", port]
    return Daemon(command, folder / "studio.log", port, cwd=folder, env=env)


def worker(folder, env, *flags):
    """`retinue-server` is `retinue` in the Python 3.12 environment that `.ci/install-servers` makes."""
    port = free_port()
    command = ["retinue-server", "serve", "--port", port, *flags]
    return Daemon(command, folder / f"worker-{port}.log", port, cwd=folder, env=env)


def serve(env, *arguments):
    return subprocess.check_output(["retinue-server", "serve", *arguments], env=env, text=True).strip()
