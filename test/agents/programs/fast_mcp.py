"""FastMCP's client and server over HTTP, with a bearer token that names the user."""

import asyncio

from fastmcp import Client, Context, FastMCP
from fastmcp.client.elicitation import ElicitResult
from fastmcp.exceptions import ToolError
from fastmcp.server.auth.providers.jwt import StaticTokenVerifier
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from fastmcp.tools import ToolResult

from harness.mcp_http import TwoServices, make_calls, serve
from harness.run import APPROVALS, BASIC, SETUP, UNFINISHED, Suite, main
from harness.scenario import USER, Scenario
from harness.tools import BLOCKED, DECLINED, TIMEOUT, Tools

TOKEN = "CANARY-bearer-token"


def build(scenario: Scenario) -> FastMCP:
    bodies = Tools(scenario)

    class Guardrail(Middleware):
        async def on_call_tool(self, context: MiddlewareContext, call_next: CallNext) -> ToolResult:
            if scenario.blocks(context.message.name):
                raise ToolError(BLOCKED)
            return await call_next(context)

    async def pay_invoice(invoice: str, api_key: str, context: Context) -> object:
        answer = await context.elicit("Pay this invoice?", bool)
        return await bodies.pay_invoice(invoice, api_key) if answer.action == "accept" else DECLINED

    async def send_reminder(invoice: str, api_key: str) -> ToolResult:
        return ToolResult((await bodies.send_reminder(invoice, api_key))["error"], is_error=True)

    server = FastMCP(
        "invoices", auth=StaticTokenVerifier({TOKEN: {"client_id": USER, "scopes": []}}), middleware=[Guardrail()]
    )
    for body in bodies.wanted():
        server.tool({"pay_invoice": pay_invoice, "send_reminder": send_reminder}.get(body.__name__, body))
    return server


async def run(scenario: Scenario) -> None:
    async def elicit(message: str, response_type: object, params: object, context: object) -> ElicitResult:
        if (answer := scenario.ask_human()) is None:
            await asyncio.sleep(2 * TIMEOUT)
            return ElicitResult(action="cancel")
        return ElicitResult(action="accept", content={"value": True}) if answer else ElicitResult(action="decline")

    timeout = TIMEOUT if scenario.name in ("timeout", "approval_unanswered") else None
    async with serve(build(scenario).http_app()) as url:
        client = Client(url, auth=TOKEN, elicitation_handler=elicit)
        if scenario.name in APPROVALS:
            client.mode = "legacy"  # The current protocol has no question in the middle of a call.
        async with client:
            await make_calls(scenario, lambda call: client.call_tool(call.tool, call.arguments, timeout=timeout))


provider = TwoServices()
if SETUP.endswith("traceloop"):
    from opentelemetry.instrumentation.mcp import McpInstrumentor

    McpInstrumentor().instrument()
main(provider.force_flush, Suite(run, [*BASIC, *UNFINISHED, *APPROVALS, "policy_denied"]))
