"""Which addresses may be visited: public ones freely, all others with the user's permission."""

import asyncio
import re
import socket
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

import httpx

from ..errors import ToolError
from ..settings import Settings

Address = IPv4Address | IPv6Address
Approve = Callable[[str], Awaitable[None]]

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)  # `localhost:8000` has none


def require_network(settings: Settings) -> None:
    if not settings.sandbox.network:
        raise ToolError("The network is off (the setting `sandbox.network`), so the web cannot be reached.")


def parse_url(text: str) -> httpx.URL:
    """An http(s) address as people and models write it. Without a scheme, a local host gets http, and others https."""
    text = text.strip().strip("<>\"'")
    bare = not _HAS_SCHEME.match(text)
    try:
        url = httpx.URL(f"https://{text.removeprefix('//')}" if bare else text)
        host = url.host
    except (httpx.InvalidURL, ValueError) as error:
        raise ToolError(f"{text[:200]!r} is not a valid address ({error}).") from None
    if url.scheme not in ("http", "https") or not host or not 0 < port_of(url) < 65536:
        raise ToolError(f"{text[:200]!r} is not an http or https address. For a file, use read_file.")
    if re.search(r"[%\s\\]", host) and not literal_address(host):
        raise ToolError(f"{text[:200]!r} is not a valid address. To search for words, use web.search.")
    if bare and ("." not in host or literal_address(host)):
        url = url.copy_with(scheme="http")
    return url.copy_with(fragment=None)


def port_of(url: httpx.URL) -> int:
    return {"http": 80, "https": 443}[url.scheme] if url.port is None else url.port


def literal_address(host: str) -> Address | None:
    """The address that `host` spells, also in the forms `127.1`, `0x7f000001` and `2130706433`."""
    try:
        return ip_address(host)
    except ValueError:
        try:
            return IPv4Address(socket.inet_aton(host.removesuffix(".")))
        except (OSError, ValueError):
            return None


def is_public(address: Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast
    if address in _NAT64:
        return is_public(IPv4Address(address.packed[-4:]))
    if inner := address.ipv4_mapped or address.sixtofour:
        return is_public(inner)
    return address in _GLOBAL_UNICAST and address.is_global


def is_listed(url: httpx.URL, hosts: Iterable[str]) -> bool:
    """Whether an entry, `host` or `host:port`, names `url`."""
    for entry in hosts:
        host, port = entry.strip().split("://")[-1].rstrip("/"), None
        if with_port := re.fullmatch(r"(\[.*\]|[^:]*):([0-9]+)", host):
            host, port = with_port[1], int(with_port[2])
        if _canonical(host) == _canonical(url.host) and port in (None, port_of(url)):
            return True
    return False


async def resolve(url: httpx.URL) -> list[Address]:
    """The host's addresses, or none if its name is unknown."""
    if literal := literal_address(url.host):
        return [literal]
    if f".{_canonical(url.host)}".endswith(".localhost"):  # RFC 6761, and so no proxy gets to interpret it
        return [ip_address("127.0.0.1"), ip_address("::1")]
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, port_of(url), type=socket.SOCK_STREAM)
    except OSError:
        return []
    return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))


async def admit(url: httpx.URL, addresses: Sequence[Address], settings: Settings, approve: Approve) -> None:
    """Return if `url`, which resolved to `addresses`, may be visited. Call it for each redirect too.

    Then connect to those addresses, not to the name, whose next look-up may give others.
    """
    if all(map(is_public, addresses)) or is_listed(url, settings.web.allow_hosts):
        return
    place = place_of(url)
    try:
        # No path in the wording, so that one approval serves the thread's later visits.
        await approve(f"Read pages from {place}, which is on this machine or a private network.")
    except ToolError as refusal:
        raise ToolError(f"{place} is a private address, and was not read. {refusal}") from None


async def private_places(text: str) -> list[str]:
    """The `host:port` of each http(s) address in `text` that is on this machine or a private network."""
    urls = {}
    for found in re.findall(r"https?://[\w.:\[\]-]*[\w\]]", text):
        with suppress(ToolError):
            url = parse_url(found)
            urls[place_of(url)] = url
    resolved = await asyncio.gather(*map(resolve, urls.values()))
    return [place for place, addresses in zip(urls, resolved, strict=True) if not all(map(is_public, addresses))]


def place_of(url: httpx.URL) -> str:
    """Its `host:port`, as `web.allow_hosts` lists it."""
    host = _canonical(url.raw_host.decode())
    return f"[{host}]:{port_of(url)}" if ":" in host else f"{host}:{port_of(url)}"


def _canonical(host: str) -> str:
    host = host.strip("[]").lower().removesuffix(".")
    return str(literal_address(host) or host)
