"""LlamaIndex's agent workflows, under OpenInference or LlamaIndex's own OpenTelemetry package."""

import asyncio

from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.core.instrumentation.dispatcher import instrument_tags
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent
from llama_index.llms.openai import OpenAI
from llama_index.observability.otel import LlamaIndexOpenTelemetry
from openinference.instrumentation import using_attributes
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor

from harness.run import APPROVALS, BASIC, SETUP, UNFINISHED, Suite, main, tracer_provider
from harness.scenario import AGENT, INSTRUCTIONS, PROMPT, SUBAGENT, USER, Scenario
from harness.tools import DECLINED, TIMEOUT, Tools


def build(scenario: Scenario) -> FunctionAgent | AgentWorkflow:
    bodies = Tools(scenario)
    llm = OpenAI(model="gpt-4o", api_base=scenario.url + "/v1")

    async def pay_invoice(ctx: Context, invoice: str, api_key: str) -> object:
        """Pay an invoice."""
        answer = await ctx.wait_for_event(
            HumanResponseEvent, InputRequiredEvent(prefix="Pay this invoice?"), "approval"
        )
        return await bodies.pay_invoice(invoice, api_key) if answer.response == "yes" else DECLINED

    async def researcher(request: str) -> str:
        """Ask the researcher."""
        return str(await subagent.run(request))

    tools: list[object] = [pay_invoice] if scenario.name in APPROVALS else [*bodies.wanted()]
    subagent = FunctionAgent(name=SUBAGENT, description="Looks things up.", llm=llm, tools=tools)
    if scenario.name == "handoff":
        scenario.first_call("handoff", to_agent=SUBAGENT, reason="It looks things up.")
        return AgentWorkflow(
            [FunctionAgent(name=AGENT, description="Handles invoices.", llm=llm), subagent], root_agent=AGENT
        )
    if scenario.name == "subagent":
        scenario.first_call(SUBAGENT, request=PROMPT)
        tools = [researcher]
    timeout = 2 * TIMEOUT if scenario.name == "timeout" else None
    return FunctionAgent(name=AGENT, system_prompt=INSTRUCTIONS, llm=llm, tools=tools, timeout=timeout, streaming=False)


async def run(scenario: Scenario) -> None:
    with (
        using_attributes(session_id=scenario.session, user_id=USER),
        instrument_tags({"user.id": USER, "session.id": scenario.session}),
    ):
        handler = build(scenario).run(user_msg=PROMPT)
        try:
            async for event in handler.stream_events():
                if isinstance(event, InputRequiredEvent):
                    if (answer := scenario.ask_human()) is None:
                        return
                    handler.ctx.send_event(HumanResponseEvent(response="yes" if answer else "no"))
            await handler
        except asyncio.CancelledError:
            await handler.cancel_run()
            raise


provider = tracer_provider()
if SETUP.endswith("otel"):
    LlamaIndexOpenTelemetry(tracer_provider=provider).start_registering()
else:
    LlamaIndexInstrumentor().instrument()
main(provider.force_flush, Suite(run, [*BASIC, *UNFINISHED, *APPROVALS, "subagent", "handoff"], raises=["timeout"]))
