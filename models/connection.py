"""Where a model's requests go, with which key, and through which proxy."""

import ipaddress
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx

from ..settings import ModelSettings, key_variable
from .chat import ModelRefused

_URLS = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "google": "https://generativelanguage.googleapis.com",
}
_URL_VARIABLES = {
    "azure": "AZURE_OPENAI_ENDPOINT",
    "anthropic": "ANTHROPIC_BASE_URL",
    "google": "GOOGLE_GEMINI_BASE_URL",
}
_KEY_VARIABLES = {
    "openai": ("OPENAI_API_KEY",),
    "azure": ("AZURE_OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "google": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
}


@dataclass(frozen=True)
class Address:
    provider: str
    """One of the settings' providers, or one of LangChain's."""
    url: str = field(repr=False)
    key: str = field(default="", repr=False)
    key_source: str = "OPENAI_API_KEY"
    extra_headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    query: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def label(self) -> str:
        """Safe to show: no password and no path."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def root(self) -> str:
        """Where a local server keeps the routes of its own."""
        return self.url.removesuffix("/v1")

    @property
    def is_openai(self) -> bool:
        """Whether it is OpenAI's own API, in any region."""
        return f".{self.host}".endswith(".api.openai.com")

    @property
    def loopback(self) -> bool:
        try:
            address = ipaddress.ip_address(self.host)
        except ValueError:
            return self.host == "localhost" or self.host.endswith(".localhost")
        return address.is_loopback or address.is_unspecified

    @property
    def headers(self) -> dict[str, str]:
        name, value = ("api-key", self.key) if self.provider == "azure" else ("authorization", f"Bearer {self.key}")
        return ({name: value} if self.key else {}) | {name.lower(): text for name, text in self.extra_headers.items()}

    def masked(self, text: str) -> str:
        tokens = [value.rpartition(" ")[2] for value in self.extra_headers.values()]
        for secret in (self.key, urlsplit(self.url).password, *tokens):
            if secret and len(secret) >= 6:
                text = text.replace(secret, "***")
        return text


def address_of(model: ModelSettings, provider: str, environment: Mapping[str, str]) -> Address:
    url, key = model.base_url, model.api_key.get_secret_value() if model.api_key else ""
    if model.api_key_env and not key:
        raise ModelRefused(f"The variable {model.api_key_env} is not set; put the model's key in it.")
    variables = _KEY_VARIABLES.get(provider)
    if variables is None:
        return _sdk_address(model, provider, key, environment)
    if provider != "openai" and key == environment.get("OPENAI_API_KEY") and not model.api_key_env:
        # OpenAI's variable reaches the top-level settings, but only Azure may have been meant by it.
        key = environment.get(variables[0], key) if provider == "azure" else ""
    url = url or environment.get(_URL_VARIABLES.get(provider, ""))
    # OPENAI_API_KEY belongs to OPENAI_BASE_URL, or to OpenAI if there is none.
    its_own = provider != "openai" or _same(
        url or _URLS["openai"], environment.get("OPENAI_BASE_URL") or _URLS["openai"]
    )
    if not key and its_own:
        key = next(filter(None, map(environment.get, variables)), "")
    source = model.api_key_env or (variables[0] if its_own else "`api_key`")
    if not (url or key) and provider != "azure":
        raise ModelRefused(f"{model.model or provider} needs an API key; set one in {source}.")
    url = url or _URLS.get(provider)
    if not url:
        raise ModelRefused("Azure needs your resource's address; set `base_url` or AZURE_OPENAI_ENDPOINT.")
    headers = {name: value.get_secret_value().strip() for name, value in model.headers.items()}
    if not all(text.isascii() and text.isprintable() for text in (key.strip(), *headers, *headers.values())):
        raise ModelRefused(f"The key in {source} or a header has a character that HTTP cannot send; copy it again.")
    base, query = _split(url)
    query |= {"api-version": model.api_version} if model.api_version else {}
    return Address(provider, base, key.strip(), source, headers, query)


def _sdk_address(model: ModelSettings, provider: str, key: str, environment: Mapping[str, str]) -> Address:
    """For a provider whose SDK knows its own address, and may find credentials other than a key."""
    variable = key_variable(provider)
    if not model.api_key_env and key in ("", environment.get("OPENAI_API_KEY")):
        key = environment.get(variable, "")
    url = _split(model.base_url)[0] if model.base_url else f"//{provider}"
    headers = {name: value.get_secret_value().strip() for name, value in model.headers.items()}
    return Address(provider, url, key.strip(), model.api_key_env or variable, headers)


def client_options(model: ModelSettings, address: Address) -> dict[str, Any]:
    """Arguments for an HTTP client. Reads files."""
    verify: ssl.SSLContext
    if address.url.startswith("http:") and not model.proxy and address.loopback:
        verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # never used, and loading the authorities is slow
    else:
        verify = httpx.create_ssl_context()
    if model.ca_bundle:
        try:
            verify.load_verify_locations(model.ca_bundle.expanduser())
        except OSError:
            raise ModelRefused(f"`ca_bundle` must be a PEM file of certificates; {model.ca_bundle} is not.") from None
    proxy = model.proxy.get_secret_value() if model.proxy else None
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    return {"verify": verify, "proxy": proxy, "trust_env": not address.loopback}


def open_client(model: ModelSettings, address: Address) -> httpx.AsyncClient:
    """Blocks: it reads certificates and imports the transport."""
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=4)
    try:
        return httpx.AsyncClient(**client_options(model, address), limits=limits, follow_redirects=False)
    except ImportError:
        raise ModelRefused("A SOCKS proxy needs one more package; run `pip install socksio`.") from None
    except (ValueError, httpx.InvalidURL):
        raise ModelRefused("The proxy's address is wrong; write it like http://proxy.example:3128.") from None


def _same(first: str, second: str) -> bool:
    return first.rstrip("/") == second.rstrip("/")


def _split(url: str) -> tuple[str, dict[str, str]]:
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.port != 0 and httpx.URL(url.strip()).host
    except (ValueError, httpx.InvalidURL):
        parts, valid = urlsplit(""), False
    if not valid:
        raise ModelRefused(
            "`base_url` (or OPENAI_BASE_URL) is not an address; write it like http://localhost:11434/v1."
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return f"{parts.scheme}://{parts.netloc}{path}", dict(parse_qsl(parts.query))
