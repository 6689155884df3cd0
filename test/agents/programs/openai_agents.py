"""OpenAI Agents on the Responses API, under OpenInference or Traceloop."""

import contextlib
import functools

from agents import (
    Agent,
    RunConfig,
    Runner,
    RunState,
    ShellCallOutcome,
    ShellCommandOutput,
    ShellCommandRequest,
    ShellResult,
    ShellTool,
    Tool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrailData,
    WebSearchTool,
    function_tool,
    set_trace_processors,
    tool_input_guardrail,
    trace,
)
from agents.mcp import MCPServerStreamableHttp
from openinference.instrumentation import using_attributes
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor as OpenInference
from opentelemetry.instrumentation.openai_agents import OpenAIAgentsInstrumentor as Traceloop

from harness.mcp_http import serve
from harness.mcp_server import mcp_app
from harness.run import APPROVALS, BASIC, SETUP, UNFINISHED, Suite, main, tracer_provider
from harness.scenario import AGENT, API_KEY, INSTRUCTIONS, PROMPT, SUBAGENT, USER, Scenario
from harness.tools import BLOCKED, TIMEOUT, Tools


async def converse(agent: Agent, scenario: Scenario, reattach: bool = False) -> None:
    """A run resumes in a new trace, unless `reattach` lets the SDK go on with the one that has ended."""
    config = RunConfig(model="gpt-4o", group_id=scenario.session, trace_metadata={"user_id": USER})
    with using_attributes(session_id=scenario.session, user_id=USER):
        result = await Runner.run(agent, PROMPT, run_config=config)
        if result.interruptions and (answer := scenario.ask_human()) is not None:
            state = await RunState.from_string(agent, result.to_state().to_string())
            (state.approve if answer else state.reject)(state.get_interruptions()[0])
            with (
                contextlib.nullcontext()
                if reattach
                else trace("Agent workflow", group_id=scenario.session, metadata={"user_id": USER})
            ):
                await Runner.run(agent, state, run_config=config)


async def run(scenario: Scenario, reattach: bool = False) -> None:
    @tool_input_guardrail
    def no_destructive_tools(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        if scenario.blocks(data.context.tool_name):
            return ToolGuardrailFunctionOutput.reject_content(BLOCKED)
        return ToolGuardrailFunctionOutput.allow()

    tools: list[Tool] = [
        function_tool(
            body,
            needs_approval=scenario.name in APPROVALS,
            timeout=TIMEOUT if scenario.name == "timeout" else None,
            tool_input_guardrails=[no_destructive_tools],
        )
        for body in Tools(scenario).wanted()
    ]
    agent, researcher = Agent(AGENT, instructions=INSTRUCTIONS), Agent(SUBAGENT, tools=tools)
    match scenario.name:
        case "subagent":
            scenario.first_call(SUBAGENT, input=PROMPT)
            agent.tools = [researcher.as_tool(SUBAGENT, "Ask the researcher.")]
        case "handoff":
            scenario.first_call("transfer_to_researcher")
            agent.handoffs = [researcher]
        case "provider_tool":
            agent.tools = [WebSearchTool()]
        case _:
            agent.tools = tools
    await converse(agent, scenario, reattach)


async def run_shell(scenario: Scenario) -> None:
    """The shell tool takes another path through the SDK. Its executor here starts no process."""
    scenario.first_call("shell", commands=[f"{scenario.calls[0].tool} --api-key={API_KEY}"])

    async def execute(request: ShellCommandRequest) -> ShellResult:
        call = scenario.start("shell", "INV-1001")
        failed = scenario.name == "returned_error"
        call.outcome = "returned_error" if failed else "returned"
        outcome = ShellCallOutcome("exit", exit_code=2 if failed else 0)
        return ShellResult([ShellCommandOutput(stdout="token=CANARY-result-token", outcome=outcome)])

    shell = ShellTool(executor=execute, needs_approval=scenario.name in APPROVALS)
    await converse(Agent(AGENT, instructions=INSTRUCTIONS, tools=[shell]), scenario)


async def run_mcp(scenario: Scenario) -> None:
    async with serve(mcp_app(scenario)) as url, MCPServerStreamableHttp({"url": url}, name="invoices") as server:
        await converse(Agent(AGENT, instructions=INSTRUCTIONS, mcp_servers=[server]), scenario)


provider = tracer_provider()
set_trace_processors([])  # The default one reports to OpenAI.
(Traceloop if SETUP.endswith("traceloop") else OpenInference)().instrument()
basic = [name for name in BASIC if name != "repeated_id"]  # The SDK ends a run that repeats an id.
main(
    provider.force_flush,
    Suite(
        run,
        [*basic, *UNFINISHED, *APPROVALS, "policy_denied", "subagent", "handoff", "provider_tool"],
        raises=["unknown_tool"],
    ),
    Suite(run_shell, ["success", "returned_error", *APPROVALS], prefix="shell_"),
    Suite(run_mcp, ["success", "returned_error"], prefix="mcp_"),
    Suite(functools.partial(run, reattach=True), ["approval_granted", "approval_denied"], prefix="reattached_"),
)
