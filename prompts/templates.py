"""Renders the shipped templates, or the user's where `RETINUE_HOME/prompts/` has one of the same name."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jinja2

from ..config.loading import read_config_text
from ..errors import UsageError

SHIPPED = Path(__file__).parent


class Prompts:
    """Reads every file once, so that a goal's prompts never change under it and rendering never blocks."""

    def __init__(self, home: Path) -> None:
        self._overrides = home / "prompts"
        self.sources = _read(SHIPPED, partial(Path.read_text, encoding="utf-8")) | _read(
            self._overrides, read_config_text
        )
        self._jinja = jinja2.Environment(
            loader=jinja2.DictLoader(self.sources),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        # Jinja's `tojson` is for HTML: it hides `<`, `&`, `'` and every accent behind an escape.
        self._jinja.filters["json"] = partial(json.dumps, ensure_ascii=False, sort_keys=True)

    def render(self, name: str, /, **variables: Any) -> str:
        """Render `name`.md. Values are inserted as text, and are never rendered themselves."""
        try:
            return self._jinja.get_template(f"{name}.md").render(variables).strip()
        except jinja2.TemplateNotFound as error:
            raise UsageError(f"The prompt {name}.md needs {error.name}, which is not in {self._overrides}.") from None
        except jinja2.TemplateError as error:
            raise UsageError(
                f"The prompt {name}.md cannot be rendered ({error.message}); mend or remove it in {self._overrides}."
            ) from None


def _read(folder: Path, text_of: Callable[[Path], str]) -> dict[str, str]:
    return {path.relative_to(folder).as_posix(): text_of(path) for path in sorted(folder.rglob("*.md"))}
