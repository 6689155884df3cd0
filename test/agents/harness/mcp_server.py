"""The tools, served by the MCP SDK."""

from typing import Annotated

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.mcpserver import Elicit, MCPServer, Resolve
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_REQUEST, CallToolResult, TextContent
from pydantic import BaseModel
from starlette.applications import Starlette

from harness.scenario import Scenario
from harness.tools import BLOCKED, Tools


class Confirmation(BaseModel):
    confirmed: bool


def confirm() -> Elicit[Confirmation]:
    return Elicit("Pay this invoice?", Confirmation)


def mcp_app(scenario: Scenario, guarded: bool = True) -> Starlette:
    bodies = Tools(scenario)

    async def guardrail(context: ServerRequestContext, call_next: CallNext) -> HandlerResult:
        if context.method == "tools/call" and scenario.blocks((context.params or {})["name"]):
            raise MCPError(INVALID_REQUEST, BLOCKED)
        return await call_next(context)

    async def pay_invoice(
        invoice: str, api_key: str, answer: Annotated[Confirmation, Resolve(confirm)]
    ) -> dict[str, str]:
        return await bodies.pay_invoice(invoice, api_key)

    async def send_reminder(invoice: str, api_key: str) -> CallToolResult:
        error = (await bodies.send_reminder(invoice, api_key))["error"]
        return CallToolResult(content=[TextContent(text=error)], is_error=True)

    server = MCPServer("invoices", log_level="CRITICAL", middleware=[guardrail] if guarded else [])
    for body in bodies.wanted():
        server.add_tool({"pay_invoice": pay_invoice, "send_reminder": send_reminder}.get(body.__name__, body))
    return server.streamable_http_app()
