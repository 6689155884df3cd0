"""The Claude Agent SDK with tools of its in-process MCP server, under its CLI's telemetry or OpenInference."""

import asyncio
import contextlib
import json
import os
import uuid

from claude_agent_sdk import (
    AgentDefinition,
    ClaudeAgentOptions,
    ClaudeSDKClient,
    HookMatcher,
    PermissionResultAllow,
    PermissionResultDeny,
    SdkMcpTool,
    create_sdk_mcp_server,
)
from openinference.instrumentation import using_attributes
from openinference.instrumentation.claude_agent_sdk import ClaudeAgentSDKInstrumentor

from harness.run import APPROVALS, BASIC, SETUP, UNFINISHED, Suite, main, server, tracer_provider
from harness.scenario import INSTRUCTIONS, PROMPT, SUBAGENT, USER, Scenario
from harness.tools import BLOCKED, DECLINED, Tool, Tools

PREFIX = "mcp__invoices__"


def mcp_tool(body: Tool) -> SdkMcpTool:
    async def handle(arguments: dict[str, str]) -> dict[str, object]:
        result = await body(arguments["invoice"], arguments["api_key"])
        content = [] if result is None else [{"type": "text", "text": json.dumps(result)}]
        return {"content": content, "is_error": isinstance(result, dict) and "error" in result}

    return SdkMcpTool(body.__name__, body.__doc__ or "", {"invoice": str, "api_key": str}, handle)


async def run(scenario: Scenario) -> None:
    unanswered = asyncio.Event()

    async def ask(name: str, arguments: object, context: object) -> PermissionResultAllow | PermissionResultDeny:
        if (answer := scenario.ask_human()) is None:
            unanswered.set()
            await asyncio.Future()
        return PermissionResultAllow() if answer else PermissionResultDeny(message=DECLINED)

    async def guardrail(hook: dict[str, str], call_id: object, context: object) -> dict[str, object]:
        denial = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": BLOCKED}
        return {"hookSpecificOutput": denial} if scenario.blocks(hook["tool_name"]) else {}

    async def read_to_end() -> None:
        async for _ in client.receive_response():
            pass

    tools = [mcp_tool(body) for body in Tools(scenario).wanted()]
    for call in scenario.calls:
        call.tool, call.agents = PREFIX + call.tool, call.agents[1:]
    if scenario.name == "subagent":
        scenario.first_call(
            "Agent", description="Look up", prompt=PROMPT, subagent_type=SUBAGENT, run_in_background=False
        )
    scenario.session = str(uuid.uuid4())
    options = ClaudeAgentOptions(
        session_id=scenario.session,
        system_prompt=INSTRUCTIONS,
        tools=["Agent"] if scenario.name == "subagent" else [],
        agents={SUBAGENT: AgentDefinition("Looks things up.", INSTRUCTIONS)},
        mcp_servers={"invoices": create_sdk_mcp_server("invoices", tools=tools)},
        permission_mode="default",
        allowed_tools=[] if scenario.name in APPROVALS else [call.tool for call in scenario.calls],
        can_use_tool=ask if scenario.name in APPROVALS else None,
        hooks={"PreToolUse": [HookMatcher(hooks=[guardrail])]},
        env={
            "MCP_TOOL_TIMEOUT": "1000" if scenario.name == "timeout" else "60000",
            "OTEL_RESOURCE_ATTRIBUTES": f"{os.environ['OTEL_RESOURCE_ATTRIBUTES']},enduser.id={USER}",
        },
    )
    with using_attributes(session_id=scenario.session, user_id=USER):
        async with ClaudeSDKClient(options) as client:
            await client.query(PROMPT)
            reading = asyncio.create_task(read_to_end())
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.wait(
                    [reading, asyncio.create_task(unanswered.wait())], return_when=asyncio.FIRST_COMPLETED
                )
            if not reading.done():
                await client.interrupt()
            await reading


os.environ.update(
    ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY="scripted", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1"
)
provider = tracer_provider()
if SETUP.endswith("openinference"):
    ClaudeAgentSDKInstrumentor().instrument()
main(provider.force_flush, Suite(run, [*BASIC, *UNFINISHED, *APPROVALS, "policy_denied", "subagent"]))
