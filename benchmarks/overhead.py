"""The harness's own cost beside its peers', against its targets. Each step is one command that prints 1 KB.

    uv venv peers
    uv pip install -p peers deepagents langchain-openai langgraph-checkpoint-sqlite "smolagents[openai]" mini-swe-agent
    python benchmarks/overhead.py --peers peers/bin/python

Retinue runs as the real command with its defaults: sandbox, journal, checkpoints, change tracking and memory.
"""

import argparse
import json
import statistics
from collections.abc import Iterator
from pathlib import Path

from scripted_runs import Agent, Footprint, Steps, fan_out, import_time, start_up, stepping

SMALL, LARGE = 16_000, 128_000
TOKENIZER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
MEMORY = "The staging server is called larch."

Runs = dict[Agent, list[tuple[Steps, Footprint]]]
"""Each agent's short run and its long one."""
Target = tuple[str, str, float, float]
"""What is measured, what was seen, the figure that is judged, and the most that it may be."""


def measure_steps(agents: list[Agent], counts: list[int], patience: float) -> Runs:
    row("Agent", "Window", "Steps", "A step", "Disk", "Peak memory", "First request", "Extending", head=True)
    runs: Runs = {}
    for agent in agents:
        stepping(agent, 1)  # compiles what it imports
        for count in counts:
            steps, used = stepping(agent, count, patience)
            runs.setdefault(agent, []).append((steps, used))
            row(
                agent.name,
                f"{agent.window:,}" if agent.name in ("Retinue", "deepagents") else "none",
                f"{steps.done:,}" + " (out of time)" * (steps.done < count),
                f"{steps.ms_a_step:.1f} ms",
                f"{used.disk_mb:.1f} MB",
                f"{used.memory_mb:.0f} MB",
                f"{steps.first.size:,} bytes",
                f"{steps.extending / steps.done:.1%}",
            )
    return runs


def time_targets(runs: Runs) -> Iterator[Target]:
    """Like with like: in each window, deepagents has the same one. The other peers never shorten their history."""
    for window in (SMALL, LARGE):
        peers = [agent for agent in runs if agent.name != "Retinue"]
        deep = next(agent for agent in peers if (agent.name, agent.window) == ("deepagents", window))
        rivals = [deep, *(agent for agent in peers if agent.name != "deepagents")]
        fastest = min(rivals, key=lambda agent: runs[agent][1][0].ms_a_step)
        for length, peer, most in ((0, deep, 1), (1, fastest, 0.4)):
            ours, theirs = runs[Agent(window=window)][length][0], runs[peer][length][0]
            seen = f"{ours.ms_a_step:.1f} ms against {theirs.ms_a_step:.1f} for {peer.name}"
            yield f"A step over {ours.done:,}, window {window:,}", seen, ours.ms_a_step / theirs.ms_a_step, most


def growth_targets(runs: Runs) -> Iterator[Target]:
    (few, less), (many, more) = runs[Agent(window=SMALL)]
    assert many.recalled, "a fact from step 3 was not found at the end"
    span = f"from {few.done:,} to {many.done:,} steps"
    for what, unit, before, after, most in (
        ("Time", "s", few.seconds, many.seconds, 12),
        ("Disk", "MB", less.disk_mb, more.disk_mb, 12),
        ("Peak memory", "MB", less.memory_mb, more.memory_mb, 1.05),
    ):
        yield f"{what}, {span}", f"{before:.1f} and {after:.1f} {unit}", after / before, most
    yield f"Disk at {many.done:,} steps, in MB", "", more.disk_mb, 15


def request_targets(runs: Runs) -> Iterator[Target]:
    # Imported late: a child's peak memory is never reported as less than its parent's.
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json"))
    for window, most in ((SMALL, 1500), (LARGE, 3500)):
        first = runs[Agent(window=window)][1][0].first
        tokens = len(tokenizer.encode(json.dumps(first, separators=(",", ":"), ensure_ascii=False)).ids)
        yield f"First request in a window of {window:,}, in tokens", f"{first.size:,} bytes", tokens, most
    steps, _ = runs[Agent(window=LARGE)][1]
    seen = f"{steps.extending:,} of {steps.done:,} do"
    yield "Requests that do not extend the one before, in %", seen, 100 - 100 * steps.extending / steps.done, 5


def start_targets(deepagents: Agent, rounds: int) -> Iterator[Target]:
    """With a memory stored, the embedding model is loaded and searched before the first request."""
    times = [
        (start_up(Agent()), start_up(Agent(), [MEMORY]), start_up(deepagents), import_time("langgraph.graph"))
        for _ in range(rounds)
    ]
    *ours, theirs, floor = map(statistics.median, zip(*times, strict=True))
    for case, seconds in zip(("a new home", "a memory to search"), ours, strict=True):
        yield f"Start-up with {case}, in s", f"median of {rounds}; importing LangGraph takes {floor:.2f}", seconds, 2
        yield "The same, beside deepagents", f"{seconds:.2f} s against {theirs:.2f}", seconds / theirs, 0.6


def parallel_target() -> Target:
    one, eight = fan_out(1), fan_out(8)
    return "Eight subordinates beside one", f"{eight:.2f} s against {one:.2f}", eight / one, 1.3


def row(*cells: str, head: bool = False) -> None:
    print("\n" * head + f"| {' | '.join(cells)} |" + ("\n" + "|---" * len(cells) + "|") * head, flush=True)


def main(peers: Path, steps: list[int], rounds: int, patience: float, deepagents_only: bool) -> None:
    python = str(peers.absolute())
    ours = [Agent(window=window) for window in (SMALL, LARGE)]
    deep = [Agent("deepagents", window, python) for window in (SMALL, LARGE)]
    others = [Agent(name, python=python) for name in ("mini-swe-agent", "smolagents") if not deepagents_only]
    runs = measure_steps([*ours, *deep, *others], steps, patience)
    row("Target", "Seen", "Figure", "At most", "Met", head=True)
    groups = (time_targets(runs), growth_targets(runs), start_targets(deep[1], rounds), [parallel_target()])
    for group in (*groups, request_targets(runs)):
        for what, seen, figure, most in group:
            row(what, seen, f"{round(figure, 2):,g}", f"{most:,g}", "yes" if figure <= most else "**no**")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peers", type=Path, required=True, help="a Python that has the three peers")
    parser.add_argument("--steps", type=int, nargs=2, default=[100, 1000], help="a short run's and a long run's")
    parser.add_argument("--deepagents-only", action="store_true", help="leave out the two slower peers")
    parser.add_argument("--rounds", type=int, default=5, help="how often start-up is timed")
    parser.add_argument(
        "--patience", type=float, default=600, help="seconds after which a run is ended; its later steps cost more"
    )
    main(**vars(parser.parse_args()))
