"""Converts an exported thread to Harbor's trajectory format, ATIF.

Each subordinate and each verifier is a trajectory of its own, embedded in that of the agent that it worked for.
"""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from harbor.models.trajectories import (
    Agent,
    FinalMetrics,
    Metrics,
    Observation,
    ObservationResult,
    Step,
    SubagentTrajectoryRef,
    ToolCall,
    Trajectory,
)

_ROOT, _VERIFIER = "root", ":verifier"


def as_trajectory(record: dict[str, Any], spend: dict[str, Any], agent: Agent) -> Trajectory | None:
    """`record` is from `retinue threads export` and `spend` from `retinue cost`. A thread with no steps gives none."""
    steps = _Steps({event["agent"] for event in record["events"]})
    for event in record["events"]:
        steps.take(event)
    if not steps.by_agent[_ROOT]:
        return None

    def trajectory(path: str) -> Trajectory:
        below = [each for each, taken in steps.by_agent.items() if taken and _superior(each) == path]
        return Trajectory(
            session_id=record["thread_id"],
            trajectory_id=path,
            agent=agent,
            steps=steps.by_agent[path],
            subagent_trajectories=list(map(trajectory, below)) or None,
        )

    whole = trajectory(_ROOT)
    whole.final_metrics = FinalMetrics(
        total_prompt_tokens=spend["total"]["input_tokens"],
        total_completion_tokens=spend["total"]["output_tokens"],
        total_cached_tokens=sum(
            step.metrics.cached_tokens or 0 for taken in steps.by_agent.values() for step in taken if step.metrics
        ),
        total_cost_usd=round(spend["total"]["cost_usd"] - unfinished_cost(spend), 9),
        total_steps=len(whole.steps),
    )
    return whole


def unfinished_cost(spend: dict[str, Any]) -> float:
    """The most that calls which were cut short can have cost. Retinue's total includes it, and Harbor's does not."""
    return spend.get("unfinished", {}).get("cost_usd", 0)


def _superior(path: str) -> str:
    return path.removesuffix(_VERIFIER) if path.endswith(_VERIFIER) else path.rpartition("/")[0]


class _Steps:
    def __init__(self, agents: set[str]) -> None:
        self.by_agent: dict[str, list[Step]] = defaultdict(list)
        self._agents = agents
        self._results: dict[str, ObservationResult] = {}

    def take(self, event: dict[str, Any]) -> None:
        path, data = event["agent"], event["data"]
        match event["kind"]:
            case "goal" | "message":
                self._add(event, "user", data["text"])
            case "reply":
                self._add_reply(event)
            case "call":
                self._add_call(event)
            case "result":
                result = self._results[data["id"]]
                result.content, result.extra = data["text"], {"ok": data["ok"]}
            case "check":
                outcome = "passed" if data["ok"] else "failed"
                self._add(event, "system", f"Check {outcome}: {data['action']}\n{data['output']}")
            case "verdict":
                step = self._add(event, "system", f"Verdict: {data['status']}. {data['reason']}")
                if self.by_agent.get(verifier := path + _VERIFIER):
                    reference = SubagentTrajectoryRef(trajectory_id=verifier)
                    step.observation = Observation(results=[ObservationResult(subagent_trajectory_ref=[reference])])
            case "answer":
                self._add(event, "user", data["text"] or data["decision"])
            case "pending" | "notice" | "recall":
                self._add(event, "system", data["text"])

    def _add(self, event: dict[str, Any], source: Any, message: str, **fields: Any) -> Step:
        steps = self.by_agent[event["agent"]]
        time = datetime.fromtimestamp(event["time"], UTC).isoformat()
        steps.append(Step(step_id=len(steps) + 1, timestamp=time, source=source, message=message, **fields))
        return steps[-1]

    def _add_reply(self, event: dict[str, Any]) -> None:
        data, billed = event["data"], event["data"]["billed"]
        self._add(
            event,
            "agent",
            "\n\n".join(filter(None, (data["text"], data["claim"]))),
            model_name=data["model"],
            reasoning_content=data["reasoning"] or None,
            llm_call_count=1,
            metrics=Metrics(
                prompt_tokens=billed["input_tokens"],
                completion_tokens=billed["output_tokens"],
                cached_tokens=billed["cached_tokens"],
                cost_usd=billed["cost_usd"],
            ),
            extra={"purpose": data["purpose"]},
        )

    def _add_call(self, event: dict[str, Any]) -> None:
        """A call goes with its agent's last reply. One that Retinue made before any reply is a step of its own."""
        path, data = event["agent"], event["data"]
        step = next((each for each in reversed(self.by_agent[path]) if each.source == "agent"), None)
        if step is None:
            step = self._add(event, "agent", "", llm_call_count=0)
        call = ToolCall(tool_call_id=data["id"], function_name=data["tool"], arguments=data["arguments"])
        result = self._results[data["id"]] = ObservationResult(source_call_id=data["id"])
        if data["tool"] == "call_subordinate" and (below := f"{path}/{data['arguments'].get('name')}") in self._agents:
            result.subagent_trajectory_ref = [SubagentTrajectoryRef(trajectory_id=below)]
        step.tool_calls = [*(step.tool_calls or ()), call]
        step.observation = Observation(results=[*(step.observation.results if step.observation else ()), result])
