import datetime
import ipaddress
import re
import ssl

import pytest
from canned_api import CannedApi, events
from chats import ask
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from sdk_types import problems_in

from retinue.models.chat import ModelRefused

ROUTES = {"/chat/completions": events({"choices": [{"delta": {"content": "Hi."}, "finish_reason": "stop"}]}, "[DONE]")}


def self_signed(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    return path


async def test_a_private_authority(catalog, tmp_path):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(bundle := self_signed(tmp_path / "ca.pem"))
    with CannedApi(ROUTES, tls) as api:
        with pytest.raises(ModelRefused, match="set `ca_bundle`"):
            await catalog(base_url=f"{api.url}/v1").get()
        model = await catalog(base_url=f"{api.url}/v1", ca_bundle=bundle).get()
        assert (await model.complete(ask())).message.text == "Hi."


async def test_a_proxy_is_used_if_named_but_the_environments_skips_loopback(server, api, catalog, monkeypatch):
    api.routes |= ROUTES
    await (await catalog(proxy=api.url).get()).complete(ask())
    assert [post.path for post in api.posts] == [f"{server.url}/chat/completions"]
    monkeypatch.setenv("HTTP_PROXY", api.url)
    await (await catalog().get()).complete(ask())
    assert (len(api.posts), len(server.requests)) == (1, 1)


@pytest.mark.parametrize(
    ("version", "path"),
    [
        ("2024-10-21", "/openai/deployments/gpt-4o/chat/completions?api-version=2024-10-21"),
        (None, "/openai/v1/chat/completions"),
    ],
)
async def test_azure(api, catalog, monkeypatch, version, path):
    api.routes |= ROUTES
    for name, value in {
        "AZURE_OPENAI_ENDPOINT": api.url + "/",
        "AZURE_OPENAI_API_KEY": "az",
        "OPENAI_API_KEY": "no",
    }.items():
        monkeypatch.setenv(name, value)
    await (await catalog(provider="azure", model="gpt-4o", api_version=version).get()).complete(ask())
    (sent,) = api.seen
    assert (sent.path, sent.headers["api-key"]) == (path, "az")
    assert sent.headers["authorization"] in (None, "Bearer az") and sent.headers["x-stainless-lang"] == "python"
    assert problems_in(sent) == []


async def test_a_key_does_not_follow_a_model_to_another_address(server, api, catalog):
    api.routes |= ROUTES
    await (await catalog(models={"other": {"base_url": f"{api.url}/v1"}}).get("other")).complete(ask())
    assert {request.headers["authorization"] for request in api.seen} == {None}
    with pytest.raises(ModelRefused, match="ANTHROPIC_API_KEY"):
        await catalog(provider="anthropic").get()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"base_url": "localhost:1/v1"}, "is not an address"),
        ({"base_url": "http://127.0.0.1:port"}, "is not an address"),
        ({"api_key": "sk-“curly”"}, "copy it again"),
        ({"api_key_env": "UNSET_KEY"}, "UNSET_KEY is not set"),
        ({"ca_bundle": "absent.pem"}, "PEM file"),
        ({"proxy": "ftp://127.0.0.1"}, "proxy's address"),
    ],
)
async def test_wrong_settings_get_one_sentence(server, catalog, flags, words):
    with pytest.raises(ModelRefused, match=words):
        await catalog(**flags).get()


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("/openai-prod", "/openai-prod/openai/v1/chat/completions"),
        ("/openai-prod/openai?api-version=1", "/openai-prod/openai/deployments/m/chat/completions?api-version=1"),
        ("/openai/v1?api-version=preview", "/openai/v1/chat/completions?api-version=preview"),
        ("/gate/deployments/d?api-version=1&team=a", "/gate/deployments/d/chat/completions?api-version=1&team=a"),
        ("/gate/deployments/d", "/gate/deployments/d/chat/completions"),
    ],
)
async def test_an_azure_address_is_used_as_it_is_given(api, catalog, monkeypatch, given, path):
    api.routes |= ROUTES
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", api.url + given)
    await (await catalog(provider="azure", model="m", api_key="az").get()).complete(ask())
    (sent,) = api.seen
    assert sorted(re.split("[?&]", sent.path)) == sorted(re.split("[?&]", path))


@pytest.mark.parametrize("version", [None, "1"])
async def test_azure_takes_a_token_in_the_headers_in_the_place_of_a_key(api, catalog, version):
    api.routes |= ROUTES
    endpoint = {"base_url": api.url, "api_version": version, "headers": {"Authorization": "Bearer entra"}}
    await (await catalog(provider="azure", model="m", **endpoint).get()).complete(ask())
    (sent,) = api.seen
    assert (sent.headers.get_all("authorization"), sent.headers["api-key"]) == (["Bearer entra"], None)
