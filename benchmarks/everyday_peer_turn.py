"""Gives deepagents one message and prints its final reply as JSON. `everyday_peer.py` runs this in the peer's Python.

It has its stock prompt and tools, its local shell in the workspace, checkpoints in SQLite, a window of 128,000 tokens,
and one memory file for all of a task's threads. Its file tools take real paths, as its shell does, so one added
sentence names the workspace. Its memory file, and what it sets aside of long results and history, lie outside the
workspace. After a kill, the same job resumes.
"""

import json
import os
from pathlib import Path
from typing import Any

from deepagents import create_deep_agent
from deepagents.backends import CompositeBackend, LocalShellBackend
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver

WINDOW = 128_000

job = json.loads(os.environ.pop("PEER_JOB"))
home = Path(job["home"])


class CallLog(BaseCallbackHandler):
    def on_llm_end(self, response: Any, **_: Any) -> None:
        usage = response.generations[0][0].message.usage_metadata or {}
        with (home / "calls.jsonl").open("a") as file:
            file.write(f"[{usage.get('input_tokens', 0)}, {usage.get('output_tokens', 0)}]\n")


memory = home / "AGENTS.md"
if not memory.exists():
    memory.write_text("# Memory\n")  # the prompt names only a memory file that has some text
profile = {"max_input_tokens": WINDOW, "image_inputs": True, "tool_calling": True}
model = ChatOpenAI(**job["model"], profile=profile, use_responses_api=False, stream_usage=True, callbacks=[CallLog()])
variables = {name: value for name, value in os.environ.items() if not name.startswith(("RETINUE_", "OPENAI_"))}
shell = LocalShellBackend(root_dir=Path.cwd(), virtual_mode=False, env=variables)
backend = CompositeBackend(default=shell, routes={}, artifacts_root=str(home))

with SqliteSaver.from_conn_string(str(home / "checkpoints.db")) as saver:
    where = f"The current folder is {Path.cwd()}."  # its file tools ask for absolute paths
    agent = create_deep_agent(model, system_prompt=where, backend=backend, memory=[str(memory)], checkpointer=saver)
    config = {"configurable": {"thread_id": job["thread"]}, "recursion_limit": 10**6}
    known = any(each.id == job["message"]["id"] for each in agent.get_state(config).values.get("messages", ()))
    state = agent.invoke(None if known else {"messages": [HumanMessage(**job["message"])]}, config, durability="sync")
print(json.dumps(state["messages"][-1].text))
