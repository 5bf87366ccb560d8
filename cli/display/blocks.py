"""The pieces that a terminal is shown: Markdown, diffs and folded text. All use the terminal's own 16 colours."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from markdown_it import MarkdownIt
from rich import markdown as rich_markdown
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.syntax import Syntax
from rich.text import Text
from rich.theme import Theme

from ..terminal_text import printable, visible

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_LONGEST_LINE = 2000
_THEME = Theme(
    {"markdown.code": "cyan", "markdown.code_block": "none", "markdown.block_quote": "dim", "markdown.hr": "dim"}
    | {"markdown.h1": "bold underline", "markdown.h2": "bold underline", "markdown.h3": "bold", "markdown.h4": "bold"}
    | {"markdown.table.border": "dim", "markdown.table.header": "bold", "markdown.link": "none"}
)


def new_console(**options: Any) -> Console:
    return Console(theme=_THEME, highlight=False, markup=False, emoji=False, **options)


@dataclass(frozen=True)
class Safe:
    """Removes every control character from what is drawn, even one that Markdown spelt as an entity.

    Lines also lose their padding, which would wrap when the window is made narrower. `last` keeps only so many.
    """

    inner: RenderableType
    last: int = 0

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in console.render_lines(self.inner, options.reset_height(), pad=False)[-self.last :]:
            while line and not line[-1].text.strip():
                line.pop()
            for place, (text, style, _) in enumerate(line, 1):
                yield Segment(printable(text.rstrip() if place == len(line) else text), style)
            yield Segment.line()


@dataclass(frozen=True)
class Gutter:
    """`inner`, wrapped to the right of `first`. Its other lines start with `rest`, or else with as many spaces."""

    first: Text
    inner: RenderableType
    rest: Text | None = None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = cell_len(self.first.plain)
        first, rest = (
            list(Text.assemble(each).render(console)) for each in (self.first, self.rest or Text(" " * width))
        )
        narrower = options.update(width=max(8, options.max_width - width), height=None)
        for number, line in enumerate(console.render_lines(self.inner, narrower, pad=False)):
            yield from (*(rest if number else first), *line, Segment.line())


def text(words: str, style: str = "") -> Text:
    return Text(printable(words), style, overflow="fold")


def one_line(words: str, style: str = "") -> Text:
    return Text(printable(words[:_LONGEST_LINE]).replace("\n", " "), style, no_wrap=True, overflow="ellipsis")


def folded(words: str, keep: int | None, style: str = "dim", *, end: bool = False) -> Group:
    """The first or last `keep` lines, each cut to the width, and a count of the rest. `None` keeps all, whole."""
    lines = printable(words).strip("\n").split("\n") if words.strip() else []
    if keep is None:
        return Group(*(text(line, style) for line in lines))
    if len(lines) <= keep + 1:
        return Group(*(one_line(line, style) for line in lines))
    shown = [one_line(line, style) for line in (lines[-keep:] if end else lines[:keep])]
    note = Text(f"… {len(lines) - keep:,} {'earlier' if end else 'more'} lines", "dim italic")
    return Group(note, *shown) if end else Group(*shown, note)


class _Code(rich_markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        coloured = Syntax(code, self.lexer_name, theme="ansi_dark").highlight(code)
        coloured.rstrip()
        coloured.no_wrap, coloured.overflow = False, "fold"
        yield Gutter(Text("  "), coloured)


class _Heading(rich_markdown.Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Item(rich_markdown.ListItem):
    def render_number(self, console: Console, options: ConsoleOptions, number: int, last_number: int) -> RenderResult:
        """With a full stop, or a plan's steps would look like the numbered choices under them."""
        yield Gutter(Text(f"{number:>{len(str(last_number))}}. "), self.elements)


class _Table(rich_markdown.TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in getattr(table, "columns", ()):
                column.overflow = "fold"  # rich would cut a long word short
            yield table


class Markdown(rich_markdown.Markdown):
    """Keeps what rich's own drops: line breaks, and words in angle brackets. A link shows its address."""

    elements: ClassVar = rich_markdown.Markdown.elements | {
        "fence": _Code,
        "code_block": _Code,
        "heading_open": _Heading,
        "list_item_open": _Item,
        "table_open": _Table,
    }
    _PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])

    def __init__(self, words: str) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = self._PARSER.parse(printable(words))
        for child in (child for token in self.parsed for child in token.children or ()):
            if child.type == "softbreak":
                child.type = "hardbreak"


def diff(unified: str, keep: int | None = None, *, names: bool = False) -> Group:
    """A unified diff in colour, with line numbers. `names` shows each file's name above its changes."""
    rows = list(_diff_rows(unified.removesuffix("\n").split("\n"), names))
    if keep is not None and len(rows) > keep + 1:
        rows[keep:] = [Text(f"… {len(rows) - keep:,} more lines", "dim italic")]
    return Group(*rows)


def _diff_rows(lines: Iterable[str], names: bool) -> Iterator[RenderableType]:
    old = new = old_left = new_left = 0
    first_hunk, named = True, False
    for line in lines:
        mark, body = line[:1], visible(line[1:].removesuffix("\r"))
        if (old_left > 0 or new_left > 0) and mark != "\\":
            style = {"+": "green", "-": "red"}.get(mark, "dim")
            gutter = Text.assemble((f"{old if mark == '-' else new:>4} ", "dim"), (f"{mark or ' '} ", style))
            yield Gutter(gutter, text(body, style))
            old, old_left = (old, old_left) if mark == "+" else (old + 1, old_left - 1)
            new, new_left = (new, new_left) if mark == "-" else (new + 1, new_left - 1)
        elif hunk := _HUNK.match(line):
            old, old_left, new, new_left = (int(number) for number in hunk.groups("1"))
            if not first_hunk:
                yield Text("   ⋮", "dim")
            first_hunk = False
        elif line.startswith("diff ") and names:
            yield from [Text()] * named
            yield text(visible(line.rpartition(" b/")[2]), "bold")
            first_hunk, named = True, True
        elif not line.startswith(("--- ", "+++ ", "diff ", "index ")):
            yield text(visible(line.removeprefix("\\ ")), "dim italic")
