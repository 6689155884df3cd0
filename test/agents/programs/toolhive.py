"""ToolHive's proxy between the MCP SDK's client and server. With TRACE_ENDS set, those two send spans as well."""

import asyncio
import functools
import os
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from mcp.shared.exceptions import MCPError

from harness.mcp_client import connect
from harness.mcp_http import TwoServices, make_calls, serve
from harness.mcp_server import mcp_app
from harness.run import APPROVALS, BASIC, UNFINISHED, Suite, main
from harness.scenario import Call, Scenario


@asynccontextmanager
async def gateway(scenario: Scenario, target: str) -> AsyncIterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = [str(port), target.removesuffix("/mcp"), scenario.url.removeprefix("http://")]
    pipe = asyncio.subprocess.PIPE
    proxy = await asyncio.create_subprocess_exec(Path(sys.prefix, "bin/toolhive"), *arguments, stdin=pipe, stdout=pipe)
    assert proxy.stdin and proxy.stdout
    try:
        await proxy.stdout.readline()
        yield f"http://127.0.0.1:{port}/mcp"
    finally:
        await asyncio.sleep(0.3)  # A notice of cancellation gets through before the shutdown.
        proxy.stdin.close()
        if await proxy.wait():
            raise RuntimeError("ToolHive failed")


async def run(scenario: Scenario, mode: str) -> None:
    async def call_through(call: Call) -> None:
        try:
            await call_tool(call)
        except MCPError as error:
            if error.code == 403:
                scenario.blocks(call.tool)

    async with (
        serve(mcp_app(scenario, guarded=False)) as target,
        gateway(scenario, target) as url,
        connect(scenario, url, mode) as call_tool,
    ):
        await make_calls(scenario, call_through)


main(
    TwoServices().force_flush if "TRACE_ENDS" in os.environ else lambda: None,
    Suite(functools.partial(run, mode="auto"), [*BASIC, *UNFINISHED, *APPROVALS, "policy_denied"]),
    Suite(functools.partial(run, mode="legacy"), ["success", "returned_error", *UNFINISHED], prefix="legacy_"),
)
