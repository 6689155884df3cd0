"""A LangGraph agent whose large refunds wait for a person."""

from hashlib import sha256
from typing import Any

import shop
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable
from langchain_core.tools import tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.types import Command

import spanseal.langgraph

audit = spanseal.Audit("support", version="1.4.0", owner="head_of_support", purpose="support", data_boundary="eu")
rules = spanseal.Policy("refunds", version="3", digest=sha256(shop.RULES).hexdigest())


def decide(call: spanseal.Call) -> spanseal.Decision:
    return rules.require_approval(role="finance") if call.arguments["amount"] > shop.LIMIT else rules.allow()


@spanseal.langgraph.guard(audit, policy=decide, resource="{order}", amount="{amount}", currency="EUR")
@tool
def refund(order: str, amount: int) -> str:
    """Refund an order."""
    receipt = shop.pay_back(order, amount)
    audit.receipt("bank", receipt)
    audit.read_back(expected=amount, observed=shop.refunded[order])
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
        Command(resume=audit.answer(request, approved, reviewer=user, roles=roles)),
        {"configurable": {"thread_id": case}},
    )
