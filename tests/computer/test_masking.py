from retinue.computer.masking import Mask, model_keys
from retinue.config.loading import load_settings


def test_secrets_and_every_models_key_are_masked_in_their_usual_forms(monkeypatch):
    for name, value in {"TOKEN": 'p@ss "word"\n', "OTHER_KEY": "other-model-key", "OPENAI_API_KEY": "ollama"}.items():
        monkeypatch.setenv(name, value)
    models = {
        "a": {"api_key_env": "OTHER_KEY"},
        "b": {"headers": {"Authorization": "Bearer header-key", "X-Title": "my project"}},
    }
    mask = Mask(load_settings(secrets=["TOKEN", "UNSET"], models=models))
    assert mask('p@ss "word" p@ss \\"word\\" p%40ss%20%22word%22') == " ".join(["[secret:TOKEN]"] * 3)
    assert mask("other-model-key header-key") == "[secret:OTHER_KEY] [secret:Authorization]"
    assert mask("ollama, my project, \ud800") == "ollama, my project, \ud800"


def test_masking_twice_changes_nothing(monkeypatch):
    monkeypatch.setenv("PASSWORD", "secret")
    mask = Mask(load_settings(secrets=["PASSWORD"]))
    assert mask(mask("a secret")) == "a [secret:PASSWORD]"


def test_a_credential_among_a_models_arguments_is_masked():
    settings = load_settings(model_args={"aws_secret_access_key": "long-and-secret", "region_name": "eu-central-1"})
    assert Mask(settings)("long-and-secret eu-central-1") == "[secret:aws_secret_access_key] eu-central-1"


def test_the_key_of_a_provider_that_is_in_use_is_kept_from_code(monkeypatch):
    for name in ("GROQ_API_KEY", "XAI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK"):
        monkeypatch.setenv(name, f"value-of-{name}")
    settings = load_settings(provider="bedrock", verifier_model="groq:llama")
    assert {"GROQ_API_KEY", "XAI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK"} - {*model_keys(settings).values()} == {
        "XAI_API_KEY"
    }
