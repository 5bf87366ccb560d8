"""Ends a goal: gives the final answer, keeps what was learnt, and stores the result."""

import asyncio
import json
from typing import Any

from langchain_core.messages import AIMessage

from ..agent.learning import UnattendedStep, has_nothing_new, record_outcome
from ..agent.leftovers import leftovers
from ..agent.retries import get_model
from ..agent.step import Step
from ..errors import RetinueError, StorageError
from ..messages import short_id
from ..results import Result
from ..state import State
from ..verification.output_schema import read_output


async def memorize(step: Step, state: State) -> dict[str, Any]:
    run, verdict = step.run, state["verdict"]
    assert verdict is not None
    if not step.is_root:
        return {}
    if run.baseline:
        await run.baseline
    await step.services.changes.mark(run.goal)
    result = Result.model_validate(
        verdict
        | await leftovers(run)
        | {
            "thread_id": run.thread,
            "usage": await step.services.ledger.usage(run.goal),
            "files_changed": [change.path for change in await step.services.changes.changed(run.goal)],
            "not_covered": await step.services.changes.not_covered(run.goal),
        }
    )
    if (schema := step.settings.output_schema) is not None and verdict["status"] != "failed":
        result.output = await asyncio.to_thread(read_output, verdict["answer"], schema)
        result.answer = json.dumps(result.output, ensure_ascii=False)
    await _learn(UnattendedStep(run, step.agent, step.key, step.stream, silent=True), state, result)
    result.usage = await step.services.ledger.usage(run.goal)
    run.result = result
    said = step.render("final", **verdict)
    return {"messages": [AIMessage(said, id=short_id(step.key))], "result": run.result.model_dump(mode="json")}


async def _learn(step: Step, state: State, result: Result) -> None:
    if (memory := step.services.memory) is None:
        return
    if result.status in ("achieved", "failed"):
        await record_outcome(step, memory, state, accepted=result.status == "achieved")
    if not step.settings.learn or await has_nothing_new(step, memory, state):
        return
    await step.report("final", **result.model_dump(mode="json"))
    name = step.settings.utility_model or step.model_name
    try:
        strategy = step.services.strategy_for((await get_model(step, name)).profile)
        await strategy.learn(step, name, memory, state)
    except StorageError:
        raise
    except RetinueError as error:
        await step.notice(f"Nothing from this goal was remembered. {error}")
    for late in await step.services.inbox.after(state["progress"]["heard"]):
        await step.notice(f"This came after the goal had ended; send it again as a new goal: {late.text}", private=True)
