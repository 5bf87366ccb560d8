"""Retinue as an agent for Harbor, the harness of Terminal-Bench."""

import asyncio
import json
import shlex
import tempfile
import uuid
from decimal import Decimal
from pathlib import Path
from typing import Any

from harbor.agents.agent_auth_resolution import ResolvedModelConnection, require_api_key_for_default_endpoint
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import (
    AgentAuthenticationError,
    ApiError,
    BaseInstalledAgent,
    ErrorPattern,
    with_prompt_template,
)
from harbor.agents.options import InstalledAgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from harbor.models.trajectories import Agent
from harbor.utils.env import is_sensitive_env_key
from harbor_install import PREFIX, RETINUE, gather, install_command
from harbor_models import CONNECTION, extras, model_variables
from harbor_trajectory import as_trajectory, unfinished_cost
from pydantic import Field

_DATA = "/installed-agent/retinue-data"
_HOME = {"RETINUE_HOME": f"{_DATA}/home", "RETINUE_CACHE": f"{_DATA}/cache"}
_UNCONFINED = {
    "RETINUE_YES": "true",
    "RETINUE_KEEP_RUNNING": "true",
    "RETINUE_MEMORY": "false",  # no later task could recall anything
    "RETINUE_ALLOW_WIDE_WORKSPACE": "true",
    "RETINUE_SANDBOX__KIND": "none",
    "RETINUE_SANDBOX__READABLE": '["/"]',
    # Out of reach, so that only the container's limits count.
    "RETINUE_SANDBOX__MAX_MEMORY_MB": str(2**30),
    "RETINUE_SANDBOX__MAX_PROCESSES": str(2**22),
}
_NO_WEB = {
    "RETINUE_WEB__SEARCH": "none",
    "RETINUE_APPROVALS": json.dumps(dict.fromkeys(("web.*", "webpage_content_tool", "browser"), "deny")),
}
_SHELLS_OWN = {"_", "PWD", "OLDPWD", "SHLVL", "TERM"}
_NOBODY = "Nobody is there to answer. Choose the likeliest reading, and say what you assumed."
_FROM_ROOT = "(The task's current folder is /, not your workspace. Its relative paths start there.)"
_SECONDS_TO_PAUSE = 10


class RetinueOptions(InstalledAgentOptions):
    budget: Decimal | None = Field(default=None, ge=0, description="US dollars for each task. Default: 5.")
    max_steps: int | None = Field(default=None, ge=1, description="Model calls for each task. Default: 200.")


class Retinue(BaseInstalledAgent):
    capabilities = AgentCapabilities(atif=True, base_url=True, reasoning_effort=True, native_web_tools=True)
    options_model = RetinueOptions
    options: RetinueOptions
    MODEL_CONNECTION = CONNECTION
    ERROR_PATTERNS = [  # noqa: RUF012 - the base class declares it as a class variable
        *BaseInstalledAgent.ERROR_PATTERNS,
        ErrorPattern(r"(refused the|needs an) API key", AgentAuthenticationError),
    ]

    def __init__(self, logs_dir: Path, prompt_template_path: str | None = None, **kwargs: Any) -> None:
        super().__init__(logs_dir, prompt_template_path or str(Path(__file__).with_name("goal.md")), **kwargs)

    @staticmethod
    def name() -> str:
        return "retinue"

    @classmethod
    def check_model_credentials(cls, connection: ResolvedModelConnection, **_: Any) -> None:
        model_variables(connection)
        require_api_key_for_default_endpoint(connection, cls.name())

    def get_version_command(self) -> str:
        return f"{RETINUE} --version"

    def parse_version(self, stdout: str) -> str:
        return stdout.split()[-1]

    async def install(self, environment: BaseEnvironment) -> None:
        machine = await self.exec_as_root(environment, f"mkdir -p {PREFIX} && uname -m")
        with tempfile.TemporaryDirectory() as folder:
            await asyncio.to_thread(gather, Path(folder), machine.stdout.split()[-1])
            await environment.upload_dir(folder, PREFIX)
        await self.exec_as_root(environment, install_command(extras(self.model_connection)))

    async def configure(self, environment: BaseEnvironment) -> None:
        await self.exec_as_root(environment, f"mkdir -p {_DATA} && chmod 1777 {_DATA}")

    @with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        """Runs as the task's user, which is root unless the task names another."""
        thread, goal = f"harbor-{uuid.uuid4().hex[:8]}", f"{_DATA}/goal.md"
        variables = await self._variables(environment)
        if (await self.exec_as_agent(environment, "pwd")).stdout.split()[-1] == "/":
            # Retinue tracks its workspace and the verifier copies it, which cannot be done for a whole system.
            variables["RETINUE_WORKSPACE"] = workspace = f"{_DATA}/work"
            await self.exec_as_agent(environment, f"mkdir -p {workspace}")
            instruction += f"\n\n{_FROM_ROOT}"
        await self._upload_config_text(environment, content=instruction, remote_path=goal, filename="goal.md")
        try:
            result = await self._work(environment, ["run", "--thread", thread, "--file", goal], variables)
            while answers := _answers(result["pending"]):
                result = await self._work(environment, ["resume", thread, *answers], variables)
        finally:
            await self._stop_and_export(environment, thread)
        if fault := next((each for each in result["pending"] if each["kind"] == "model"), None):
            raise ApiError(fault["text"])

    def populate_context_post_run(self, context: AgentContext) -> None:
        try:
            record, spend = (json.loads((self.logs_dir / name).read_bytes()) for name in ("thread.json", "cost.json"))
        except (OSError, ValueError) as error:
            self.logger.warning(f"Retinue left no record, so there are no figures and no trajectory: {error}")
            return
        agent = Agent(name=self.name(), version=self.version() or "unknown", model_name=self.model_name)
        context.metadata = {
            "status": record["status"],
            "reason": record.get("reason", ""),
            "unfinished_calls_max_usd": unfinished_cost(spend),
        }
        if (trajectory := as_trajectory(record, spend, agent)) and (totals := trajectory.final_metrics):
            context.n_input_tokens, context.n_output_tokens = totals.total_prompt_tokens, totals.total_completion_tokens
            context.n_cache_tokens, context.cost_usd = totals.total_cached_tokens, totals.total_cost_usd
            (self.logs_dir / "trajectory.json").write_text(json.dumps(trajectory.to_json_dict(), indent=2))

    async def _variables(self, environment: BaseEnvironment) -> dict[str, str]:
        """Retinue's settings. They are variables and not flags, so that Harbor's --agent-env can override each."""
        model, options = model_variables(self.model_connection), self.options
        images = set((await self.exec_as_agent(environment, "compgen -e")).stdout.split()) - _SHELLS_OWN
        chosen = {
            "RETINUE_BUDGET": options.budget,
            "RETINUE_MAX_STEPS": options.max_steps,
            "RETINUE_REASONING_EFFORT": options.reasoning_effort,
            "RETINUE_SANDBOX__PASS_ENV": json.dumps(sorted(images - model.keys())),
            # Amazon's credentials are no model key to Retinue, which would otherwise not mask them.
            "RETINUE_SECRETS": json.dumps([name for name in model if "AWS_" in name and is_sensitive_env_key(name)]),
        }
        settings = {name: str(value) for name, value in chosen.items() if value is not None}
        return _HOME | _UNCONFINED | model | settings | (_NO_WEB if options.disable_web_search else {})

    async def _work(self, environment: BaseEnvironment, arguments: list[str], env: dict[str, str]) -> dict[str, Any]:
        """Run until the goal ends or pauses, and return its result. Only ending with no result is an error."""
        log, result = self._log("retinue.txt"), self._log("result.json")
        done = await self.exec_as_agent(
            environment,
            f"(echo $BASHPID >{_DATA}/pid; exec {RETINUE} {shlex.join(arguments)} --json) </dev/null >{result} 2>>{log}"
            f"; status=$?; rm -f {_DATA}/pid; "
            f"if [ -s {result} ]; then tail -n 1 {result}; else tail -n 1 {log}; exit $((status ? status : 1)); fi",
            env=env,
        )
        return json.loads(done.stdout.strip().split("\n")[-1])

    async def _stop_and_export(self, environment: BaseEnvironment, thread: str) -> None:
        """Harbor's time-out ends no process in the container, so Retinue would work and spend on during the tests."""
        done = await environment.exec(
            f"if pid=$(cat {_DATA}/pid 2>/dev/null) && kill $pid; then "
            f"for _ in {{1..{_SECONDS_TO_PAUSE * 10}}}; do kill -0 $pid 2>/dev/null || break; sleep 0.1; done; "
            "kill -9 $pid 2>/dev/null; fi; "
            f"{RETINUE} threads export {thread} --format json >{self._log('thread.json')} && "
            f"{RETINUE} cost {thread} --json >{self._log('cost.json')}",
            env=_HOME,
        )
        if done.return_code:
            self.logger.warning(f"Retinue's thread could not be exported: {done.stderr or done.stdout}")

    def _log(self, name: str) -> str:
        return shlex.quote(str(self.environment_logs_dir / name))


def _answers(pending: list[dict[str, Any]]) -> list[str]:
    """The flags that answer every question and approve every request. None, if a limit or a fault holds the run."""
    if any(each["kind"] not in ("question", "approval", "plan") for each in pending):
        return []
    return [
        f"--answer={each['id']}={_NOBODY}" if each["kind"] == "question" else f"--approve={each['id']}"
        for each in pending
    ]
