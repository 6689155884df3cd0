"""CrewAI under OpenInference or Traceloop."""

import asyncio

from crewai import LLM, Agent, Crew, Task
from crewai.hooks import ToolCallHookContext, clear_before_tool_call_hooks, register_before_tool_call_hook
from crewai.tools import tool
from crewai.tools.tool_failure import ToolFailure
from openinference.instrumentation import using_attributes
from openinference.instrumentation.crewai import CrewAIInstrumentor as OpenInference
from opentelemetry.instrumentation.crewai import CrewAIInstrumentor as Traceloop

from harness.run import BASIC, SETUP, Suite, main, tracer_provider
from harness.scenario import AGENT, INSTRUCTIONS, PROMPT, SUBAGENT, USER, Scenario
from harness.tools import Tools, blocking, with_deadline


async def run(scenario: Scenario) -> None:
    bodies = Tools(scenario)

    def before_tool(context: ToolCallHookContext) -> bool | None:
        if context.tool_name == "pay_invoice":
            return scenario.ask_human()
        return not scenario.blocks(context.tool_name)

    async def send_reminder(invoice: str, api_key: str) -> ToolFailure:
        """Send a reminder."""
        return ToolFailure(message=(await bodies.send_reminder(invoice, api_key))["error"])

    clear_before_tool_call_hooks()
    register_before_tool_call_hook(before_tool)
    special = {"send_reminder": send_reminder, "slow_export": with_deadline(bodies.slow_export)}
    tools = [tool(blocking(special.get(body.__name__, body))) for body in bodies.wanted()]
    llm = LLM(model="gpt-4o")
    agents = [Agent(role=AGENT, goal=PROMPT, backstory=INSTRUCTIONS, llm=llm, tools=tools)]
    if scenario.name == "subagent":
        scenario.first_call("delegate_work_to_coworker", task=PROMPT, context="None.", coworker=SUBAGENT)
        agents = [
            Agent(role=AGENT, goal=PROMPT, backstory=INSTRUCTIONS, llm=llm, allow_delegation=True),
            Agent(role=SUBAGENT, goal=PROMPT, backstory=INSTRUCTIONS, llm=llm, tools=tools),
        ]
    crew = Crew(
        agents=agents, tasks=[Task(description=PROMPT, expected_output="A sentence.", agent=agents[0])], cache=False
    )
    with using_attributes(session_id=scenario.session, user_id=USER):
        await asyncio.to_thread(crew.kickoff)


provider = tracer_provider()
(Traceloop if SETUP.endswith("traceloop") else OpenInference)().instrument()
main(
    provider.force_flush,
    Suite(run, [*BASIC, "timeout", "approval_granted", "approval_denied", "policy_denied", "subagent"]),
)
