"""`retinue ui`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import UsageError

if TYPE_CHECKING:
    import socket

_USUAL_PORT = 8421
_LOOPBACK = "127.0.0.1"


@click.command("ui")
@click.option("--port", type=click.IntRange(0, 65535), help=f"0 picks a free one. Default: {_USUAL_PORT}, if free.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    metavar="DIR",
    help="The folder for goals that name none. Default: a new one for each.",
)
@click.option(
    "--host",
    type=click.Choice([_LOOPBACK, "0.0.0.0"]),
    default=_LOOPBACK,
    help="0.0.0.0 is for a container whose port is published on loopback.",
)
def command(port: int | None, no_browser: bool, workspace: Path | None, host: str) -> None:
    """Serve the web page on this machine, print its address and open it. It fires your schedules too."""
    import signal
    import threading
    import webbrowser

    import uvicorn

    from ..checkpoints.scheduler_marks import serving
    from ..config.loading import load_settings
    from ..server.local import LocalBackend, stored_token
    from ..server.page.app import create_app

    home = load_settings().home
    token = stored_token(home)
    app = create_app(LocalBackend(home, token, workspace), fires_schedules=True)
    # An access log would hold the token.
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=5))
    # uvicorn takes Ctrl-C over only once it has started, and one that came before could be lost.
    signal.signal(signal.SIGINT, lambda *_: setattr(server, "should_exit", True))
    with _listen(host, port) as listener, serving(home):
        click.echo(address := f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}")
        if host == _LOOPBACK:
            click.echo("Press Ctrl-C to stop the page. Goals that are running go on.", err=True)
        else:
            click.echo("Listening on every interface, with no encryption: publish the port only on loopback.", err=True)
            click.echo("Press Ctrl-C to stop the page. If its container stops too, resume the goals later.", err=True)
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.run([listener])


def _listen(host: str, port: int | None) -> "socket.socket":
    import os
    import socket

    try:
        return socket.create_server((host, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        reason = os.strerror(error.errno or 0).lower()
        raise UsageError(f"Port {port} cannot be used ({reason}); choose another, or give --port 0.") from None
