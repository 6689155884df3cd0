"""An OpenAI Agents agent whose large refunds wait for a person."""

import shop
from agents import Agent, Model, Runner, RunState
from refund_policy import audit, decide

from spanseal import Request
from spanseal.openai_agents import answered, function_tool


@function_tool(audit, policy=decide, resource="{order}", amount="{amount}", currency="{currency}")
def refund(order: str, amount: int, currency: str = "EUR") -> str:
    """Refund an order."""
    receipt = shop.pay_back(order, amount)
    audit.receipt("bank", receipt)
    return f"Refunded, with receipt {receipt}."


def build(model: Model) -> Agent:
    return Agent("support", model=model, tools=[refund])


async def start(agent: Agent, user: str, prompt: str) -> tuple[str, list[Request]]:
    """Returns the state to save, and the requests for approval."""
    with audit.run(requester=user) as run:
        result = await Runner.run(agent, prompt)
    return result.to_state().to_string(), run.requests


async def review(agent: Agent, saved: str, request: Request, approved: bool, user: str, roles: list[str]) -> None:
    """May run hours later, in another process."""
    answer = await audit.answer_async(request, approved, reviewer=user, roles=roles)
    with audit.resume(answer):
        await Runner.run(agent, answered(await RunState.from_string(agent, saved), answer))
