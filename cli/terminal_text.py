"""Shows text from a model, a command or a file so that it cannot steer the terminal."""

import re

import click

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_UNDECODED = re.compile(r"[\ud800-\udfff]")


def printable(text: str) -> str:
    """Without control characters, which could redraw the screen around an approval, or bytes that are not text."""
    return _UNDECODED.sub("\ufffd", _CONTROL.sub("", text))


def warn(text: str) -> None:
    click.echo(printable(text), err=True)


def visible(text: str) -> str:
    """With control characters written as escapes, for a command or a diff, of which nothing may be hidden."""
    return printable(_CONTROL.sub(lambda found: ascii(found[0])[1:-1], text))
