"""Pydantic AI with its own instrumentation."""

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, RunContext, Tool, ToolDefinition
from pydantic_ai.capabilities import AbstractCapability, WebSearch
from pydantic_ai.exceptions import ApprovalRequired, ModelRetry, SkipToolExecution, ToolFailed
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.models.instrumented import InstrumentationSettings

from harness.run import APPROVALS, BASIC, CONTENT, UNFINISHED, Suite, main, tracer_provider
from harness.scenario import AGENT, INSTRUCTIONS, PROMPT, SUBAGENT, USER, Scenario
from harness.tools import BLOCKED, TIMEOUT, Tools

MODEL = "openai-responses:gpt-4o"
METADATA = {"user_id": USER}


class Guardrail(AbstractCapability[Scenario]):
    async def before_tool_execute(
        self, ctx: RunContext[Scenario], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, object]
    ) -> dict[str, object]:
        if ctx.deps.blocks(call.tool_name):
            raise SkipToolExecution(BLOCKED)
        return args


async def converse(scenario: Scenario, tools: list[Tool]) -> None:
    agent = Agent(
        MODEL,
        name=AGENT,
        instructions=INSTRUCTIONS,
        deps_type=Scenario,
        tools=tools,
        output_type=[str, DeferredToolRequests],
        tool_timeout=TIMEOUT if scenario.name == "timeout" else None,
        capabilities=[WebSearch() if scenario.name == "provider_tool" else Guardrail()],
    )
    result = await agent.run(PROMPT, deps=scenario, conversation_id=scenario.session, user_id=USER, metadata=METADATA)
    if isinstance(result.output, DeferredToolRequests) and (answer := scenario.ask_human()) is not None:
        await agent.run(
            message_history=result.all_messages(),
            deferred_tool_results=DeferredToolResults(approvals={result.output.approvals[0].tool_call_id: answer}),
            deps=scenario,
            conversation_id=scenario.session,
            user_id=USER,
            metadata=METADATA,
        )


async def run(scenario: Scenario) -> None:
    bodies = Tools(scenario)
    tools = [Tool(body, requires_approval=scenario.name in APPROVALS) for body in bodies.wanted()]

    async def send_reminder(invoice: str, api_key: str) -> str:
        raise ToolFailed((await bodies.send_reminder(invoice, api_key))["error"])

    async def researcher(request: str) -> str:
        return str((await Agent(MODEL, name=SUBAGENT, tools=tools).run(request)).output)

    if scenario.name == "subagent":
        scenario.first_call(SUBAGENT, request=PROMPT)
    await converse(
        scenario, {"returned_error": [Tool(send_reminder)], "subagent": [Tool(researcher)]}.get(scenario.name, tools)
    )


async def run_in_tool(scenario: Scenario) -> None:
    """The tool itself asks for approval, or for another try."""
    bodies = Tools(scenario)

    async def pay_invoice(ctx: RunContext[Scenario], invoice: str, api_key: str) -> dict[str, str]:
        if not ctx.tool_call_approved:
            raise ApprovalRequired
        return await bodies.pay_invoice(invoice, api_key)

    async def send_reminder(invoice: str, api_key: str) -> str:
        raise ModelRetry((await bodies.send_reminder(invoice, api_key))["error"])

    await converse(scenario, [Tool(pay_invoice), Tool(send_reminder)])


provider = tracer_provider()
Agent.instrument_all(InstrumentationSettings(include_content=CONTENT))
main(
    provider.force_flush,
    Suite(
        run,
        [*BASIC, *UNFINISHED, *APPROVALS, "policy_denied", "subagent", "provider_tool"],
        raises=["failure", "parallel"],
    ),
    Suite(run_in_tool, ["returned_error", *APPROVALS], prefix="in_tool_"),
)
