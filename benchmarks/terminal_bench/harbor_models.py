"""Translates Harbor's choice of model, address and key into Retinue's environment variables."""

from harbor.agents.agent_auth_resolution import PROVIDERS, ModelConnectionSpec, ResolvedModelConnection
from harbor.models.model_api_format import ModelApiFormat

CONNECTION = ModelConnectionSpec(default_provider="openai")

# Retinue's names for the providers that have an API of their own. The others are reached as OpenAI is.
_OWN_APIS = {"anthropic": "anthropic", "gemini": "google", "azure": "azure", "amazon-bedrock": "bedrock"}
_EXTRAS = ("anthropic", "google", "bedrock")


def extras(connection: ResolvedModelConnection) -> list[str]:
    """The optional parts of Retinue that this model needs."""
    return [name for name in _EXTRAS if name == _OWN_APIS.get(connection.provider or "")]


def model_variables(connection: ResolvedModelConnection) -> dict[str, str]:
    """The key goes in a variable whose name makes both Harbor and Retinue mask it."""
    if not connection.model_id:
        raise ValueError("Retinue needs a model; give one with --model PROVIDER/NAME.")
    provider = _OWN_APIS.get(connection.provider or "", "openai")
    variables = {
        "RETINUE_PROVIDER": provider,
        "RETINUE_MODEL": connection.model_id,
        "RETINUE_BASE_URL": connection.user_supplied_base_url or (provider == "openai" and _address(connection)),
        "RETINUE_API_KEY": connection.api_key,
        "RETINUE_API_VERSION": connection.env.get("AZURE_API_VERSION", connection.env.get("AZURE_OPENAI_API_VERSION")),
    }
    variables |= {name: value for name, value in connection.env.items() if name.startswith("AWS_")}
    return {name: value for name, value in variables.items() if value}


def _address(connection: ResolvedModelConnection) -> str:
    """The provider's OpenAI-compatible address. Without one, Retinue would send its key to OpenAI."""
    known = PROVIDERS.get(connection.provider or "")
    if known and (address := known.base_urls.get(ModelApiFormat.OPENAI_CHAT_COMPLETIONS)):
        return address
    raise ValueError(f"No OpenAI-compatible address is known for {connection.provider}; give one with --base-url.")
