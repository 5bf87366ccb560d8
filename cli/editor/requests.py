"""Reads what an editor sends: the blocks of a prompt, and its MCP servers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from acp import schema

from ...errors import UsageError
from ...prompts.templates import Prompts

Block = (
    schema.TextContentBlock
    | schema.ImageContentBlock
    | schema.AudioContentBlock
    | schema.ResourceContentBlock
    | schema.EmbeddedResourceContentBlock
)
McpServer = schema.HttpMcpServer | schema.SseMcpServer | schema.AcpMcpServer | schema.McpServerStdio


def read_prompt(blocks: Sequence[Block], workspace: Path, prompts: Prompts) -> tuple[str, list[str]]:
    """The goal, and its images as `data:` URLs. Reads files.

    A file becomes an `@` mention, as in the chat. A selection or an unsaved buffer is quoted after the user's words.
    """
    words, images, quoted = "", [], []
    for block in blocks:
        match block:
            case schema.TextContentBlock():
                words += block.text
            case schema.ImageContentBlock():
                images.append(f"data:{block.mime_type};base64,{block.data}")
            case schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents(uri=uri, text=text)) if (
                not _is_saved(uri, text, workspace)
            ):
                words = _joined(words, name := _name(uri, workspace))
                quoted.append({"name": name, "text": text})
            case (
                schema.ResourceContentBlock(uri=uri)
                | schema.EmbeddedResourceContentBlock(
                    resource=schema.TextResourceContents(uri=uri) | schema.BlobResourceContents(uri=uri)
                )
            ):
                words = _joined(words, _mention(uri, workspace))
            case _:
                raise UsageError(f"Retinue takes text, images and files, but no {block.type}.")
    return f"{words}\n\n{prompts.render('notes/attached', attachments=quoted)}".strip(), images


def server_entries(servers: Sequence[McpServer]) -> dict[str, Any]:
    """As an `mcpServers` file has them."""
    entries: dict[str, Any] = {}
    for server in servers:
        if isinstance(server, schema.McpServerStdio):
            env = {each.name: each.value for each in server.env}
            entries[server.name] = {"command": server.command, "args": server.args, "env": env}
        elif isinstance(server, schema.HttpMcpServer | schema.SseMcpServer):
            headers = {each.name: each.value for each in server.headers}
            entries[server.name] = {"type": server.type, "url": server.url, "headers": headers}
        else:
            entries[server.name] = {}  # which is reported as having neither a command nor an address
    return entries


def _joined(words: str, name: str) -> str:
    return f"{words}{' ' * bool(words[-1:].strip())}{name}"


def _path(uri: str, workspace: Path) -> Path | None:
    """From the workspace, if it is inside."""
    if not uri.startswith("file://"):
        return None
    path = Path(unquote(urlsplit(uri).path)).resolve()
    return path.relative_to(workspace) if path.is_relative_to(workspace) else path


def _lines(uri: str) -> str:
    _, mark, lines = uri.partition("#")
    return mark + lines


def _name(uri: str, workspace: Path) -> str:
    return f"{path}{_lines(uri)}" if (path := _path(uri, workspace)) else uri


def _mention(uri: str, workspace: Path) -> str:
    return f'@"{path}"{_lines(uri)}' if (path := _path(uri, workspace)) else uri


def _is_saved(uri: str, text: str, workspace: Path) -> bool:
    if (path := _path(uri, workspace)) is None or path.is_absolute() or not (file := workspace / path).is_file():
        return False
    data = text.encode(errors="replace")
    return file.stat().st_size == len(data) and file.read_bytes() == data
