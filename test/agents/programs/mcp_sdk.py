"""The MCP SDK's client and server over HTTP, on the current protocol and on the one before."""

import asyncio
import functools

from mcp import Client
from mcp_types import ElicitResult

from harness.mcp_http import TwoServices, make_calls, serve
from harness.mcp_server import mcp_app
from harness.run import APPROVALS, BASIC, UNFINISHED, Suite, main
from harness.scenario import Call, Scenario
from harness.tools import TIMEOUT


async def run(scenario: Scenario, mode: str) -> None:
    async def elicit(context: object, params: object) -> ElicitResult:
        if (answer := scenario.ask_human()) is None:
            await asyncio.Future()
        return ElicitResult(action="accept", content={"confirmed": True}) if answer else ElicitResult(action="decline")

    async def call_tool(call: Call) -> None:
        # The client's own timeout does not count the wait for a person.
        async with asyncio.timeout(3 * TIMEOUT if scenario.name == "approval_unanswered" else None):
            await client.call_tool(call.tool, call.arguments, TIMEOUT if scenario.name == "timeout" else None)

    async with serve(mcp_app(scenario)) as url, Client(url, mode=mode, elicitation_callback=elicit) as client:
        await make_calls(scenario, call_tool)


main(
    TwoServices().force_flush,
    Suite(functools.partial(run, mode="auto"), [*BASIC, *UNFINISHED, *APPROVALS, "policy_denied"]),
    Suite(functools.partial(run, mode="legacy"), ["success", *UNFINISHED, *APPROVALS], prefix="legacy_"),
)
