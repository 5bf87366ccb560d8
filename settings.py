"""Every setting, with its default and its meaning. `config/` reads them from flags, the environment and files."""

import os
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

import platformdirs
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, SecretStr, field_validator

LOCAL_USER = "local"
GIVEN = "python:"
"""Starts the name of a chat model that a program gave as an object."""

Policy = Literal["allow", "ask", "deny"]
Provider = Literal["openai", "azure", "anthropic", "google", "vertex", "bedrock", "embedded"]
StrategyName = Literal["standard", "guided", "small"]
ReplyProtocol = Literal["native", "json", "code"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)


class Price(Section):
    """US dollars for a million tokens."""

    input: Decimal = Field(ge=0)
    output: Decimal = Field(ge=0)
    cached_input: Decimal | None = Field(default=None, ge=0)
    cache_write: Decimal | None = Field(default=None, ge=0)


class Endpoint(Section):
    """Where a model is served."""

    provider: Provider | None = None
    """The API that is spoken. By default `openai` where there is an address or a key, else `embedded`."""
    base_url: str | None = None
    """The address of the API, such as `http://localhost:11434/v1`. Also read from `OPENAI_BASE_URL`."""
    api_key: SecretStr | None = None
    """The key for that address. Also read from `OPENAI_API_KEY`."""
    api_key_env: str | None = None
    """The name of an environment variable that holds the key."""
    api_version: str | None = None
    """Azure's or Google's API version."""
    headers: dict[str, SecretStr] = {}
    """Extra HTTP headers for each request."""


class Tuning(Section):
    """How a model is asked. A named model takes from the top level whatever it does not set."""

    temperature: float | None = Field(default=None, ge=0, le=2)
    """The sampling temperature. By default the server's."""
    reasoning_effort: str | None = None
    """How hard a reasoning model thinks, such as `low` or `high`. llama.cpp also takes `none` and `minimal`."""
    max_output_tokens: int | None = Field(default=None, ge=16)
    """The longest reply. By default it follows from the window, and rises if thinking uses it up."""
    proxy: SecretStr | None = None
    """A proxy for requests to the model. `HTTPS_PROXY` is honoured without it."""
    ca_bundle: Path | None = None
    """A PEM file with a private certificate authority. For Bedrock, set `AWS_CA_BUNDLE` instead."""
    request_timeout: float | None = Field(default=None, gt=0)
    """Seconds without output after which a request is tried again: 300 by default, 1,800 for a local model."""


class Traits(Section):
    """What is known of one model. Whatever is not set comes from its server, then from its name."""

    context_window: int | None = Field(default=None, ge=1024)
    """The model's window, in tokens."""
    protocol: ReplyProtocol | None = None
    """How the model calls tools: `native` calls, a `json` object in its text, or fenced `code`."""
    strategy: StrategyName | None = None
    """`standard`, `guided` by grammars (by default for 3B to 5B on llama.cpp), or a `small` model's poll (under 3B)."""
    vision: bool | None = None
    """Whether the model can see images."""
    price: Price | None = None
    """US dollars for a million `input`, `output`, `cached_input` and `cache_write` tokens."""
    extra_body: dict[str, Any] = {}
    """Extra fields for the body of each request."""
    model_args: dict[str, Any] = {}
    """Arguments for the provider's LangChain class, such as Bedrock's `region_name` or Vertex AI's `project`."""
    fallback: str | None = None
    """The model to use while this one's provider is down."""


class ModelSettings(Traits, Tuning, Endpoint):
    """One model, as a `[models.NAME]` table describes it."""

    model: str | None = None
    """The name that its server knows. By default the table's name."""
    strength: float | None = None
    """Its rank: higher is stronger. By default about 2 for a 4B model, 6 for 70B and 9 for a frontier model."""
    resource: float | None = Field(default=None, ge=0)
    """The local capacity that it holds, in gigabytes. By default it follows from its size; hosted models hold none."""


class Options(Section):
    """What may differ from goal to goal. These are the assistant's fields in Studio, and are kept with a thread."""

    model: str | None = None
    """The planner's model: an endpoint's name for it, `provider:model`, a table, a Hugging Face name or a GGUF."""
    persona: str = "chameleon"
    """The persona. As the Chameleon, the model chooses one in its plan, or none."""
    checks: list[str] = []
    """Shell commands that must all exit with 0 before the goal counts as achieved."""
    verify: Literal["full", "checks"] = "full"
    """`full` runs the checks and then the verifier's own; `checks` runs only the checks."""
    allow_test_edits: bool = False
    """Whether checks may pass by way of changes to the tests that the goal started with."""
    max_steps: int = Field(default=200, ge=1)
    """Model calls for one goal, over all agents. Reaching it pauses the run."""
    max_time: float | None = Field(default=None, gt=0)
    """Seconds of work for one goal. Reaching it pauses the run."""
    budget: Decimal = Field(default=Decimal(5), ge=0, le=1_000_000)
    """US dollars for one goal, over all agents. Reaching it pauses the run."""
    memory: bool = True
    """Whether long-term memory is recalled and written."""
    project: str | None = None
    """A name that keeps this work's memories and documents apart from other projects'."""
    plan: bool = False
    """Look without changing anything, and ask for approval of the plan before acting."""
    yes: bool = False
    """Approve calls and plans. What is denied stays denied, and a request for access is still asked."""
    output_schema: dict[str, Any] | None = None
    """A JSON schema that the answer must fit."""
    keep_running: bool = False
    """Leave all terminals and jobs running when the goal ends, and not only those that the agent asks to keep."""


class SandboxSettings(Section):
    kind: Literal["auto", "bubblewrap", "landlock", "none"] = "auto"
    """The sandbox. `auto` takes bubblewrap, else Landlock, else asks before code runs."""
    network: bool = True
    """Whether code can reach the network."""
    readable: list[Path] = []
    """More folders that code may read."""
    writable: list[Path] = []
    """More folders that code may write."""
    pass_env: list[str] = []
    """More environment variables that code may see. Use `secrets` for those that must be masked."""
    max_seconds: float = Field(default=6 * 3600, gt=0)
    """The longest that one command may run."""
    max_memory_mb: int | None = Field(default=None, ge=64)
    """The memory that one terminal's processes may use. By default half of the machine's."""
    max_processes: int = Field(default=1024, ge=8)
    """The processes that one terminal may have."""
    max_output_bytes: int = Field(default=1_000_000, ge=1000)
    """The output kept of one command: its start and its end."""


class EmbeddingSettings(Section):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The embedding model, or `none` for full-text search alone."""
    base_url: str | None = None
    """An OpenAI-compatible endpoint for embeddings. By default they are made on this machine."""
    api_key_env: str | None = None
    """The name of an environment variable that holds that endpoint's key."""
    price: Decimal | None = Field(default=None, ge=0)
    """US dollars for a million tokens at that endpoint."""
    reranker: str | None = None
    """A cross-encoder in ONNX form that orders the best 30 of a search of memory."""


class WebSettings(Section):
    search: str = "duckduckgo"
    """The search back end: `duckduckgo`, `searxng`, `tavily`, `serpapi` or `none`."""
    search_url: str | None = None
    """The back end's address. SearXNG needs it."""
    search_price: Decimal | None = Field(default=None, ge=0)
    """US dollars for one search."""
    allow_hosts: list[str] = []
    """Private or loopback hosts that may be read without asking, as `host` or `host:port`."""
    max_bytes: int = Field(default=20_000_000, ge=1000)
    """The largest page or file that is read."""
    timeout: float = Field(default=30, gt=0)
    """Seconds allowed for one page."""


class Settings(Traits, Tuning, Endpoint, Options):
    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("retinue"))
    """Where threads, memories, tools and settings are kept."""
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("retinue"))
    """Where downloaded models and package environments are kept."""
    llama_server: Path | None = None
    """Your own build of llama.cpp's `llama-server`, to run the embedded model in place of the bundled one."""
    workspace: Path = Field(default_factory=Path.cwd)
    """The folder that the agent works in."""
    allow_wide_workspace: bool = False
    """Consent to a workspace that is your home folder or holds Retinue's."""

    models: dict[str, ModelSettings] = {}
    """More models, by name."""
    local_servers: list[str] = [f"http://127.0.0.1:{port}/v1" for port in (1234, 8080, 8000)]
    """Where the chat looks for LM Studio, llama.cpp and vLLM when no model is set."""
    verifier_model: str | None = None
    """The verifier's model. By default the planner's."""
    utility_model: str | None = None
    """A cheap model that summarises old steps, which are otherwise listed, and decides what to remember."""
    learn: bool = True
    """After a goal, decide what to remember: one call to the utility model, or else to the planner's."""
    repository_memory: bool = True
    """Whether a fact that an agent saves in a git repository is recalled only there."""
    subordinate_model: str | None = None
    """The model that subordinates start on. By default the cheapest that fits."""
    escalate: bool = True
    """After a rejection or a stall, move up to the next stronger model, if there is one."""
    unattended: bool = False
    """Nobody is waiting, so an unreachable model is tried for longer. `--detach` sets it."""
    user_present: bool = True
    """Whether the agent is told that a person is there to ask. `run` turns it off in a pipe and with `--detach`."""
    caller: str | None = None
    """Marks a goal as another agent's, whose words are never remembered as yours. `retinue mcp` sets it."""
    retry_time: float | None = Field(default=None, ge=0)
    """Seconds for which an unreachable model is tried again: 600 by default, six hours when `unattended`."""

    notify: str | None = None
    """A shell command of yours that is run, with the result on standard input, when a run ends or needs you."""
    notify_to: list[SecretStr] = []
    """Apprise addresses to send messages to, such as `ntfys://TOPIC` or `mailtos://…`. They need the `notify` extra."""
    notify_on: Literal["end", "problem", "report"] = "problem"
    """What is sent besides the agent's own reports: every `end`, only a `problem` (failed or paused), or nothing."""
    notify_users: dict[str, list[SecretStr]] = {}
    """On a team server, each user's addresses, by their name. They take the place of `notify_to`."""

    max_depth: int = Field(default=3, ge=0, le=6)
    """Levels of subordinates below the root agent."""
    max_rejections: int = Field(default=3, ge=0)
    """How often the verifier sends work back before it reports failure."""
    check_timeout: float = Field(default=900, gt=0)
    """Seconds allowed for each of the user's checks."""
    command_wait: float = Field(default=30, ge=10)
    """Seconds that a running command gets before control returns to the model."""
    daily_budget: Decimal | None = Field(default=None, ge=0, le=1_000_000)
    """US dollars that one user may spend in a day (UTC)."""
    monthly_budget: Decimal = Field(default=Decimal(20), ge=0, le=1_000_000)
    """US dollars that a new schedule may spend in a month (UTC). On a team server it is also the most allowed."""
    resource_budget: float | None = Field(default=None, ge=0)
    """Gigabytes that local agents and tools may hold. By default three quarters of the machine's memory."""

    approvals: dict[str, Policy] = {}
    """`allow`, `ask` or `deny`, by a tool's name or a pattern such as `web.*`."""
    secrets: list[str] = []
    """Environment variables that commands may use. Their values are masked wherever they would be shown or stored."""
    sandbox: SandboxSettings = SandboxSettings()
    embeddings: EmbeddingSettings = EmbeddingSettings()
    web: WebSettings = WebSettings()

    _environment: Mapping[str, str] = PrivateAttr(default_factory=lambda: dict(os.environ))
    _chat_models: Mapping[str, Any] = PrivateAttr(default_factory=dict)

    @field_validator("home", "cache", "workspace")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @field_validator("llama_server")
    @classmethod
    def _full_path(cls, path: Path | None) -> Path | None:
        """A relative path would start a program of the current folder, which may be untrusted."""
        if path and not path.expanduser().is_absolute():
            raise ValueError("give the program's full path")
        return path

    @property
    def environment(self) -> Mapping[str, str]:
        """The process's environment over the `.env` files that count. Keys and secrets are read from here."""
        return self._environment

    @property
    def chat_models(self) -> Mapping[str, Any]:
        """The LangChain chat models that were given as objects, by the names that stand for them."""
        return self._chat_models

    @property
    def trusted(self) -> bool:
        """Whether the workspace's own `.env`, settings and tools count. Reads a file."""
        return self.workspace in trusted_folders(self.home)

    def model_settings(self, name: str | None = None) -> ModelSettings:
        """The settings of the model called `name`, or of the planner's, with its key looked up."""
        name = name or self.model
        table = self.models.get(name or "", ModelSettings())
        inherited: list[type[Section]] = [Tuning]
        if table.base_url is None and table.provider is None:  # a key never follows a model to another address
            inherited.append(Endpoint)
        if name == self.model:
            inherited.append(Traits)
        values = {field: getattr(self, field) for section in inherited for field in section.model_fields}
        values |= {"model": name} | {field: getattr(table, field) for field in table.model_fields_set}
        if name == self.model and self.context_window:
            values["context_window"] = self.context_window
        if variable := values.get("api_key_env"):
            values["api_key"] = self.environment.get(variable) or None
        return ModelSettings(**values)


def key_variable(provider: str) -> str:
    """The environment variable that holds the key of one of LangChain's providers."""
    if provider.startswith("bedrock"):
        return "AWS_BEARER_TOKEN_BEDROCK"
    return "MISTRAL_API_KEY" if provider == "mistralai" else f"{provider.upper()}_API_KEY"


def trusted_folders(home: Path) -> list[Path]:
    listing = home / "trusted"
    return [Path(line) for line in listing.read_text().splitlines() if line] if listing.is_file() else []
