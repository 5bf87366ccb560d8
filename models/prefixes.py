"""Reads a model's name in LangChain's form, `provider:model`."""

from ..settings import Endpoint, ModelSettings

# LangChain's names for the providers that Retinue has settings for, and Retinue's own.
_OURS = {
    **{name: name for name in ("openai", "azure", "anthropic", "google", "vertex", "bedrock", "ollama")},
    "azure_openai": "azure",
    "google_genai": "google",
    "google_vertexai": "vertex",
    "bedrock_converse": "bedrock",
}
# The others that `init_chat_model` knows. It is slow to import, and `qwen3:8b` must not wait for it.
OTHERS = frozenset(
    {
        *("anthropic_bedrock", "azure_ai", "baseten", "bedrock_mantle_anthropic", "bedrock_mantle_openai", "cohere"),
        *("deepseek", "fireworks", "google_anthropic_vertex", "groq", "huggingface", "ibm", "langsmith", "litellm"),
        *("meta", "mistralai", "nvidia", "openrouter", "perplexity", "together", "upstage", "xai"),
    }
)


def split_provider(name: str) -> tuple[str, str] | None:
    """The provider and the model's own name, if `name` starts with a provider."""
    prefix, _, rest = name.partition(":")
    provider = _OURS.get(prefix, prefix if prefix in OTHERS else None)
    return (provider, rest) if provider and rest else None


def with_own_endpoint(model: ModelSettings, table: ModelSettings | None) -> ModelSettings:
    """`model` with only its table's address, key and headers, since the top-level ones are another provider's."""
    own = table or ModelSettings()
    endpoint = {field: getattr(own, field) for field in Endpoint.model_fields}
    if own.api_key_env:
        endpoint["api_key"] = model.api_key
    return model.model_copy(update=endpoint)
