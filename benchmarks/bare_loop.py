"""The peer in `server_load.py`: LangGraph's stock tool loop, with a shell and no sandbox, journal or budget."""

import asyncio
from typing import Any

from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


@tool
async def code_execution_tool(code: str) -> str:
    """Run a shell command."""
    process = await asyncio.create_subprocess_exec("bash", "-c", code, stdout=asyncio.subprocess.PIPE)
    return (await process.communicate())[0].decode()


model = ChatOpenAI(model="scripted", streaming=True).bind_tools([code_execution_tool])


async def agent(state: MessagesState) -> dict[str, Any]:
    return {"messages": [await model.ainvoke(state["messages"])]}


async def between(state: MessagesState) -> dict[str, Any]:
    return {}


def loop() -> StateGraph[Any, Any, Any, Any]:
    builder = StateGraph(MessagesState).add_node(agent).add_node("tools", ToolNode([code_execution_tool]))
    return builder.add_edge(START, "agent").add_conditional_edges("agent", tools_condition)


graph = loop().add_edge("tools", "agent").compile()
floor = loop().add_node(between).add_edge("tools", "between").add_edge("between", "agent").compile()
"""With as many supersteps as a step of Retinue has."""
