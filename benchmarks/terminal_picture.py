"""Takes a picture of a tmux pane, such as the README's of the chat.

tmux capture-pane -e -p | python benchmarks/terminal_picture.py docs/images/chat.png
"""

import html
import sys
from pathlib import Path

import click
from rich.cells import cell_len
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from pages import chromium

NORMAL = "1b1d23 e06c75 98c379 e5c07b 61afef c678dd 56b6c2 d7dae0"
BRIGHT = "7f848e e06c75 98c379 e5c07b 61afef c678dd 56b6c2 ffffff"
PAGE = """<body style="margin: 0"><pre style="display: inline-block; margin: 0; padding: 18px 22px;
min-width: {columns}ch; background: #1b1d23; color: #d7dae0;
font: 14px/17px 'DejaVu Sans Mono', monospace">{text}</pre>"""


def colours(names: str) -> list[tuple[int, int, int]]:
    return [tuple(bytes.fromhex(name)) for name in names.split()]


def in_cells(text: str) -> str:
    """A character from another font is held to its cells, as a terminal holds it."""
    cell = '<span style="display: inline-block; width: {}ch">{}</span>'
    return "".join(html.escape(each) if each.isascii() else cell.format(cell_len(each), each) for each in text)


@click.command(help=__doc__)
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--columns", default=80, show_default=True)
def main(output: Path, columns: int) -> None:
    normal = colours(NORMAL)
    theme = TerminalTheme(normal[0], normal[7], normal, colours(BRIGHT))
    segments = Text.from_ansi(sys.stdin.read().rstrip()).render(Console())
    spans = (
        f'<span style="{style.get_html_style(theme) if style else ""}">{in_cells(text)}</span>'
        for text, style, _ in segments
    )
    with chromium() as browser:
        page = browser.new_page(device_scale_factor=2)
        page.set_content(PAGE.format(columns=columns, text="".join(spans)))
        page.locator("pre").screenshot(path=output)
    click.echo(output)


if __name__ == "__main__":
    main()
