"""The images and the stored thinking that a provider has refused. They alone are left out of later requests."""

import json
from collections.abc import Set
from typing import Any

from .wire import Turn


def images_in(turns: list[Turn]) -> set[int]:
    blocks = (block for turn in turns if not isinstance(turn["content"], str) for block in turn["content"])
    return {_image_mark(block) for block in blocks if "image_url" in block}


def thinking_in(turns: list[Turn]) -> set[int]:
    return {_thinking_mark(turn) for turn in turns if turn.get("kept")}


def without(turns: list[Turn], omitted: Set[int], stand_in: str) -> list[Turn]:
    """`omitted` has marks from the two functions above. `stand_in` takes an image's place."""

    def block(given: dict[str, Any]) -> dict[str, Any]:
        return {"type": "text", "text": stand_in} if "image_url" in given and _image_mark(given) in omitted else given

    def turn(given: Turn) -> Turn:
        if given.get("kept") and _thinking_mark(given) in omitted:
            return given | {"kept": {}}
        return given if isinstance(given["content"], str) else given | {"content": list(map(block, given["content"]))}

    return list(map(turn, turns))


def _image_mark(block: dict[str, Any]) -> int:
    return hash(block["image_url"]["url"])


def _thinking_mark(turn: Turn) -> int:
    return hash(json.dumps(turn["kept"]))
