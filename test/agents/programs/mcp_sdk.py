"""The MCP SDK's client and server over HTTP, on the current protocol and on the one before."""

import functools

from harness.mcp_client import connect
from harness.mcp_http import TwoServices, make_calls, serve
from harness.mcp_server import mcp_app
from harness.run import APPROVALS, BASIC, UNFINISHED, Suite, main
from harness.scenario import Scenario


async def run(scenario: Scenario, mode: str) -> None:
    async with serve(mcp_app(scenario)) as url, connect(scenario, url, mode) as call_tool:
        await make_calls(scenario, call_tool)


main(
    TwoServices().force_flush,
    Suite(functools.partial(run, mode="auto"), [*BASIC, *UNFINISHED, *APPROVALS, "policy_denied"]),
    Suite(functools.partial(run, mode="legacy"), ["success", *UNFINISHED, *APPROVALS], prefix="legacy_"),
)
