"""The real command in a pseudo-terminal, with an emulator's view of its screen."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import time
from contextlib import suppress

import pyte

RETINUE = (sys.executable, "-m", "retinue")
ESCAPE, UP, DOWN = "\x1b", "\x1b[A", "\x1b[B"
_TAKE_TERMINAL = (
    "import fcntl, os, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY); os.execvp(sys.argv[1], sys.argv[1:])"
)


class Screen(pyte.Screen):
    """Keeps the rows that scroll off its top. pyte's own `HistoryScreen` is many times slower."""

    def __init__(self, columns, rows):
        super().__init__(columns, rows)
        self.scrollback = []

    def index(self):
        if self.cursor.y == self.lines - 1:
            self.scrollback.append(self.buffer[0])
        super().index()


class Terminal:
    def __init__(self, folder, *arguments, columns=80, rows=30, env=None, program=RETINUE, **more):
        """`env` takes the place of this process's environment, and `more` are added to it."""
        self._screen = Screen(columns, rows)
        self.raw = b""
        self._stream, self._mark, self._drawn = pyte.ByteStream(self._screen), 0, 0
        self._ours, theirs = pty.openpty()
        self.resize(columns, rows)
        given = os.environ if env is None else env
        inherited = {name: value for name, value in given.items() if name not in ("NO_COLOR", "COLUMNS", "LINES")}
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _TAKE_TERMINAL, *program, *map(str, arguments)],
            cwd=folder,
            env=inherited | {"TERM": "xterm-256color", "SHELL": "/bin/sh"} | more,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
        )
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.process.terminate()
        try:
            self.exit_code(30)
        finally:
            self.process.kill()
            os.close(self._ours)

    @property
    def screen(self):
        """Brought up to date only when it is looked at, so that a benchmark does not time the emulator."""
        if self._drawn < len(self.raw):
            self._stream.feed(self.raw[self._drawn :])
            self._drawn = len(self.raw)
        return self._screen

    @property
    def echoes(self):
        """Whether the terminal itself shows what is typed, as it does until a program takes the keys."""
        return bool(termios.tcgetattr(self._ours)[3] & termios.ECHO)

    @property
    def rows(self):
        """The scrollback and the screen, as rows of cells."""
        return [*self.screen.scrollback, *(self.screen.buffer[row] for row in range(self.screen.lines))]

    @property
    def text(self):
        """All that is below the last `mark`."""
        columns = range(self.screen.columns)
        lines = ("".join(row[column].data for column in columns).rstrip() for row in self.rows[self._mark :])
        return "\n".join(lines).rstrip()

    @property
    def line(self):
        """The row that the cursor is in."""
        row = self.screen.buffer[self.screen.cursor.y]
        return "".join(row[column].data for column in range(self.screen.columns)).rstrip()

    def mark(self):
        """Leave out of `text` all that is above the cursor."""
        self._mark = max(0, len(self.screen.scrollback) + self.screen.cursor.y - 1)

    def colour_of(self, words):
        for row in reversed(self.rows):
            if (at := "".join(row[column].data or " " for column in range(self.screen.columns)).find(words)) >= 0:
                return row[at].fg
        raise AssertionError(f"{words!r} is not shown:\n{self.text}")

    def resize(self, columns, rows):
        fcntl.ioctl(self._ours, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        self.screen.resize(rows, columns)

    def press(self, keys):
        os.write(self._ours, keys.encode())

    def paste(self, text):
        self.press(f"\x1b[200~{text}\x1b[201~")

    def send(self, line):
        """Type a line, see it on the screen, and press Enter."""
        self.press(line)
        self.until(lambda: self.line.endswith(line[-20:]))
        self.press("\r")

    def see(self, *parts, seconds=90):
        """Wait until all of them are shown, and return the text."""
        self.until(lambda: all(part in self.text for part in parts), seconds)
        return self.text

    def until(self, condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"It never happened. The screen:\n{self.text}"
            alive = self.process.poll() is None
            assert self.read(0.2) or alive, f"The program ended. The screen:\n{self.text}"

    def read(self, seconds):
        """Take in what comes within this time, up to its first pause. Returns whether there was any."""
        before, deadline = len(self.raw), time.monotonic() + seconds + 0.2
        with suppress(OSError):  # the program has ended
            while select.select([self._ours], [], [], seconds)[0] and time.monotonic() < deadline:
                self.raw += os.read(self._ours, 65536)
                seconds = 0.01
        return len(self.raw) > before

    def exit_code(self, seconds=60):
        deadline = time.monotonic() + seconds
        while self.read(0.1) or self.process.poll() is None:
            assert time.monotonic() < deadline, f"It did not end. The screen:\n{self.text}"
            time.sleep(0.02)
        return self.process.returncode


class Chat(Terminal):
    def ready(self):
        """Wait until it has loaded, is idle, and has an empty prompt. Returns the text."""
        self.until(lambda: self.line.startswith("> Give a goal") and "$" in self.text.rpartition("\n")[2])
        return self.text

    def begin(self, line):
        self.ready()
        self.mark()
        self.send(line)

    def do(self, line, *expected):
        """Send a line, and return what is shown for it once all of `expected` is and the chat is idle."""
        self.begin(line)
        self.see(*expected)
        return self.ready()

    def asked(self, hint="Press a number"):
        """Wait until a question takes an answer."""
        self.until(lambda: hint in self.line)
        return self.text

    def choose(self, key):
        self.asked()
        self.press(key)
        self.until(lambda: "Press a number" not in self.line)

    def new_thread(self):
        """Clear the draft, and start another thread."""
        self.press("\x05\x15")
        self.do("/new", "Retinue")
