"""Strands with its own instrumentation."""

from mcp.client.streamable_http import streamable_http_client
from strands import Agent, tool
from strands.hooks import BeforeToolCallEvent
from strands.models.openai import OpenAIModel
from strands.multiagent import Swarm
from strands.tools.mcp import MCPClient

from harness.mcp_http import serve
from harness.mcp_server import mcp_app
from harness.run import APPROVALS, BASIC, UNFINISHED, Suite, main, tracer_provider
from harness.scenario import AGENT, INSTRUCTIONS, PROMPT, SUBAGENT, USER, Scenario
from harness.tools import BLOCKED, DECLINED, Tools, with_deadline


async def run(scenario: Scenario) -> None:
    bodies = Tools(scenario)
    who = {"user.id": USER, "session.id": scenario.session}

    def before_tool(event: BeforeToolCallEvent) -> None:
        name = event.tool_use["name"]
        if scenario.blocks(name):
            event.cancel_tool = BLOCKED
        elif name == "pay_invoice" and event.interrupt("approval", reason="Pay this invoice?") != "yes":
            event.cancel_tool = DECLINED

    def build(name: str, tools: list[object]) -> Agent:
        model = OpenAIModel(model_id="gpt-4o")
        agent = Agent(
            model, name=name, system_prompt=INSTRUCTIONS, tools=tools, trace_attributes=who, callback_handler=None
        )
        agent.hooks.add_callback(BeforeToolCallEvent, before_tool)
        return agent

    @tool
    async def send_reminder(invoice: str, api_key: str) -> dict[str, object]:
        """Send a reminder."""
        return {"status": "error", "content": [{"text": (await bodies.send_reminder(invoice, api_key))["error"]}]}

    tools: list[object] = [
        tool(with_deadline(body) if scenario.name == "timeout" else body) for body in bodies.wanted()
    ]
    match scenario.name:
        case "returned_error":
            tools = [send_reminder]
        case "subagent":
            scenario.first_call(SUBAGENT, input=PROMPT)
            tools = [build(SUBAGENT, tools).as_tool()]
        case "handoff":
            scenario.first_call("handoff_to_agent", agent_name=SUBAGENT, message=PROMPT)
            scenario.turns.insert(1, [])  # The first agent has a last word before the second starts.
            await Swarm([build(AGENT, []), build(SUBAGENT, tools)], trace_attributes=who).invoke_async(PROMPT)
            return
    agent = build(AGENT, tools)
    result = await agent.invoke_async(PROMPT)
    if result.interrupts and (answer := scenario.ask_human()) is not None:
        await agent.invoke_async(
            [{"interruptResponse": {"interruptId": result.interrupts[0].id, "response": "yes" if answer else "no"}}]
        )


async def run_mcp(scenario: Scenario) -> None:
    async with serve(mcp_app(scenario)) as url:
        with MCPClient(lambda: streamable_http_client(url)) as client:
            agent = Agent(
                OpenAIModel(model_id="gpt-4o"), name=AGENT, tools=client.list_tools_sync(), callback_handler=None
            )
            await agent.invoke_async(PROMPT)


main(
    tracer_provider().force_flush,
    Suite(run, [*BASIC, *UNFINISHED, *APPROVALS, "policy_denied", "subagent", "handoff"]),
    Suite(run_mcp, ["success", "returned_error"], prefix="mcp_"),
)
