"""An MCP server that puts each call to a policy, and large refunds to a person."""

from collections.abc import Awaitable, Callable
from typing import Any

import shop
from mcp.server.mcpserver import MCPServer
from refund_policy import audit, decide

from spanseal import Answer, Request
from spanseal.mcp import middleware


def refund(order: str, amount: int) -> str:
    """Refund an order."""
    receipt = shop.pay_back(order, amount)
    audit.receipt("bank", receipt)
    return f"Refunded, with receipt {receipt}."


def build(ask_reviewer: Callable[[Request], Awaitable[tuple[bool, str, list[str]]]], **settings: Any) -> MCPServer:
    """`ask_reviewer` returns a person's answer, id and roles. The requester is the subject of the access token."""

    async def ask(request: Request) -> Answer:
        approved, user, roles = await ask_reviewer(request)
        return await audit.answer_async(request, approved, reviewer=user, roles=roles)

    guard = middleware(audit, policy=decide, ask=ask, resource="{order}", amount="{amount}", currency="EUR")
    server = MCPServer("shop", middleware=[guard], **settings)
    server.add_tool(refund)
    return server
