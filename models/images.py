"""Scales a request's images to a size that every provider takes, if Pillow is installed, as Claude's extras do."""

import base64
import io
from functools import lru_cache
from typing import Any

from .wire import Turn

MAX_SIDE = 2000  # Anthropic's limit in a request with over 20 images; providers scale down further themselves
_MAX_BYTES = 3_750_000  # 5 MB in base64


def has_images(turns: list[Turn]) -> bool:
    return any(not isinstance(turn["content"], str) for turn in turns)


def with_images_scaled(turns: list[Turn]) -> list[Turn]:
    """Blocks. An image always gives the same bytes, so prompt caches still hit."""
    return [
        turn if isinstance(turn["content"], str) else turn | {"content": list(map(_block, turn["content"]))}
        for turn in turns
    ]


def _block(block: dict[str, Any]) -> dict[str, Any]:
    return block | {"image_url": {"url": _scaled(block["image_url"]["url"])}} if "image_url" in block else block


@lru_cache(maxsize=32)
def _scaled(url: str) -> str:
    try:
        from PIL import Image, ImageOps
    except ImportError:  # an image that the provider refuses is then left out
        return url
    try:
        data = base64.b64decode(url.partition(";base64,")[2])
        image = Image.open(io.BytesIO(data))
        if max(image.size) <= MAX_SIDE and len(data) <= _MAX_BYTES:
            return url
        image = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError):  # a link, or damaged: the provider will say
        return url
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    image.save(saved := io.BytesIO(), "JPEG", quality=88)
    return f"data:image/jpeg;base64,{base64.b64encode(saved.getvalue()).decode()}"
