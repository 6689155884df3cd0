"""A LangGraph agent whose large refunds wait for a person."""

from typing import Any

import shop
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable
from langchain_core.tools import tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.types import Command, interrupt


@tool
def refund(order: str, amount: int) -> str:
    """Refund an order."""
    if amount > shop.LIMIT and not interrupt({"order": order, "amount": amount}):
        return "The reviewer rejected it."
    receipt = shop.pay_back(order, amount)
    return f"Refunded, with receipt {receipt}."


def build(model: BaseChatModel, checkpointer: BaseCheckpointSaver[Any]) -> Runnable[Any, Any]:
    return create_agent(model, [refund], checkpointer=checkpointer)


def start(agent: Runnable[Any, Any], case: str, user: str, prompt: str) -> list[Any]:
    """Returns the requests for approval."""
    state = agent.invoke({"messages": [("user", prompt)]}, {"configurable": {"thread_id": case, "user_id": user}})
    return [pause.value for pause in state.get("__interrupt__", [])]


def review(agent: Runnable[Any, Any], case: str, request: Any, approved: bool, user: str, roles: list[str]) -> None:
    """May run hours later, in another process."""
    agent.invoke(
        Command(resume=approved),
        {"configurable": {"thread_id": case}},
    )
