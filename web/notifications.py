"""Sends messages to the addresses in the user's `notify_to`, through Apprise, and tries failed ones again."""

import asyncio
import hashlib
import re
import time
from dataclasses import replace
from importlib.util import find_spec
from typing import Any
from urllib.parse import unquote

from ..checkpoints.database import Database
from ..checkpoints.outbox import Delivery, Outbox
from ..computer.masking import Mask
from ..messages import excerpt
from ..settings import Settings

RETRY_SECONDS = (60, 300, 1800, 7200, 21_600, 43_200)
"""The waits between attempts. After the last, the message is given up."""
MAX_BODY_CHARS = 3000  # Telegram and ntfy take 4,096
_MAX_TITLE_CHARS = 120
_ATTEMPT_SECONDS = 30
_NOT_INSTALLED = "`notify_to` needs Apprise; install it with `pip install 'retinue[notify]'`."


async def tell(
    database: Database, settings: Settings, owner: str, key: str, *, thread: str, title: str, body: str
) -> list[str]:
    """Send a message to each address, once for this `key`. Returns a sentence for each that it has not reached."""
    outbox, mask, now = Outbox(database), Mask(settings), time.time()
    title, body = (mask.within(text).replace("\0", "") for text in (title, body))
    title, body = " ".join(title.split())[:_MAX_TITLE_CHARS], excerpt(body, MAX_BODY_CHARS)
    message = Delivery(owner, key, "", thread, title, body, now, retry=now)
    await outbox.add([replace(message, address=digest) for digest in _addresses(settings)])
    fresh = [each for each in await outbox.under(owner, key) if not each.attempts]
    await asyncio.gather(*(attempt(outbox, settings, each, now) for each in fresh))
    return [failure(each) for each in await outbox.under(owner, key) if each.problem]


async def attempt(outbox: Outbox, settings: Settings, delivery: Delivery, now: float) -> None:
    waits = RETRY_SECONDS[delivery.attempts :]
    if await outbox.begin(delivery, now + waits[0] if waits else None):
        address = _addresses(settings).get(delivery.address)
        problem = await asyncio.to_thread(_send, address, delivery) if address else "Its address is not in `notify_to`."
        await outbox.finish(delivery, problem)


def failure(delivery: Delivery) -> str:
    outlook = "A running scheduler will try again." if delivery.retry else "It was given up."
    return f"The message “{delivery.title}” was not delivered. {delivery.problem} {outlook}"


def address_problems(settings: Settings) -> list[str]:
    """What can be seen to be wrong with the addresses, without sending. Blocks."""
    return [found for found in map(_service, _addresses(settings).values()) if isinstance(found, str)]


def _addresses(settings: Settings) -> dict[str, str]:
    urls = [each.get_secret_value().strip() for each in settings.notify_to]
    return {hashlib.sha256(url.encode()).hexdigest()[:16]: url for url in urls}


def _service(address: str) -> Any:
    """Apprise's object for the address, or a sentence on why there is none."""
    if not find_spec("apprise"):
        return _NOT_INSTALLED
    import apprise

    # With no images, a recipient's client fetches nothing from Apprise's site.
    asset = apprise.AppriseAsset(
        app_id="Retinue",
        app_desc="Retinue",
        app_url="",
        image_url_mask="",
        image_url_logo="",
        image_path_mask="",
        default_service_retry=1,
    )
    service = apprise.Apprise.instantiate(address, asset=asset)
    return f"Apprise cannot read the {_scheme(address)} address in `notify_to`." if service is None else service


def _send(address: str, delivery: Delivery) -> str:
    """Returns what went wrong, if anything."""
    if isinstance(service := _service(address), str):
        return service
    import apprise

    result = apprise.Apprise(service).notify(
        delivery.body, delivery.title, body_format=apprise.NotifyFormat.TEXT, timeout=_ATTEMPT_SECONDS
    )
    if result:
        return ""
    said = next((entry.message for entry in result.logs()), "It gave no reason.")
    for part in sorted(re.findall(r"[^/:@?&=,]{4,}", address.partition("://")[2]), key=len, reverse=True):
        said = said.replace(part, "…").replace(unquote(part), "…")  # any part may be the secret one
    return f"The {_scheme(address)} address failed: {said[:300].rstrip('.')}."


def _scheme(address: str) -> str:
    return found[0] if (found := re.match(r"\w{1,20}://", address)) else "unmarked"
