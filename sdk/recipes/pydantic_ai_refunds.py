"""A Pydantic AI agent whose large refunds wait for a person."""

import shop
from pydantic_ai import Agent, DeferredToolRequests, ModelMessagesTypeAdapter, RunContext
from pydantic_ai.models import Model
from refund_policy import audit, decide

from spanseal import Request
from spanseal.pydantic_ai import guard, results

agent = Agent(name="support", output_type=[str, DeferredToolRequests])


@agent.tool
@guard(audit, policy=decide, resource="{order}", amount="{amount}", currency="EUR")
async def refund(context: RunContext, order: str, amount: int) -> str:
    """Refund an order."""
    receipt = shop.pay_back(order, amount)
    audit.receipt("bank", receipt)
    return f"Refunded, with receipt {receipt}."


async def start(model: Model, user: str, prompt: str) -> tuple[str, list[Request]]:
    """Returns the messages to save, and the requests for approval."""
    with audit.run(requester=user) as run:
        result = await agent.run(prompt, model=model)
    return result.all_messages_json().decode(), run.requests


async def review(model: Model, saved: str, request: Request, approved: bool, user: str, roles: list[str]) -> None:
    """May run hours later, in another process."""
    answer = await audit.answer_async(request, approved, reviewer=user, roles=roles)
    history = ModelMessagesTypeAdapter.validate_json(saved)
    with audit.resume(answer):
        await agent.run(model=model, message_history=history, deferred_tool_results=results(answer))
