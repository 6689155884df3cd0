"""The MCP SDK's client, with a person to answer its server's questions."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from mcp import Client
from mcp_types import ElicitResult

from harness.scenario import Call, Scenario
from harness.tools import TIMEOUT


@asynccontextmanager
async def connect(scenario: Scenario, url: str, mode: str) -> AsyncIterator[Callable[[Call], Awaitable[None]]]:
    async def elicit(context: object, params: object) -> ElicitResult:
        if (answer := scenario.ask_human()) is None:
            await asyncio.Future()
        return ElicitResult(action="accept", content={"confirmed": True}) if answer else ElicitResult(action="decline")

    async def call_tool(call: Call) -> None:
        # The client's own timeout does not count the wait for a person.
        async with asyncio.timeout(3 * TIMEOUT if scenario.name == "approval_unanswered" else None):
            await client.call_tool(call.tool, call.arguments, TIMEOUT if scenario.name == "timeout" else None)

    async with Client(url, mode=mode, elicitation_callback=elicit) as client:
        yield call_tool
