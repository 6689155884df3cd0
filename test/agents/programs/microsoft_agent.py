"""Microsoft Agent Framework with its own instrumentation, on the Responses API."""

from collections.abc import Awaitable, Callable

from agent_framework import Agent, FunctionInvocationContext, Message, function_middleware, tool
from agent_framework.observability import enable_instrumentation
from agent_framework.openai import OpenAIChatClient, OpenAIChatCompletionClient
from agent_framework.orchestrations import HandoffBuilder

from harness.run import APPROVALS, BASIC, CONTENT, UNFINISHED, Suite, main, tracer_provider
from harness.scenario import AGENT, INSTRUCTIONS, PROMPT, SUBAGENT, USER, Scenario
from harness.tools import BLOCKED, Tools, with_deadline


async def run(scenario: Scenario) -> None:
    @function_middleware
    async def guardrail(context: FunctionInvocationContext, call_next: Callable[[], Awaitable[None]]) -> None:
        if scenario.blocks(context.function.name):
            context.result = BLOCKED
        else:
            await call_next()

    client = OpenAIChatClient(model="gpt-4o")
    tools = [
        tool(
            with_deadline(body) if scenario.name == "timeout" else body,
            approval_mode="always_require" if scenario.name in APPROVALS else "never_require",
        )
        for body in Tools(scenario).wanted()
    ]
    if scenario.name == "subagent":
        scenario.first_call(SUBAGENT, task=PROMPT)
        tools = [Agent(OpenAIChatCompletionClient(model="gpt-4o"), name=SUBAGENT, tools=tools).as_tool()]
    elif scenario.name == "provider_tool":
        tools = [client.get_web_search_tool()]
    options = {"user": USER, "store": False}
    agent = Agent(client, INSTRUCTIONS, name=AGENT, tools=tools, middleware=[guardrail], default_options=options)
    session = agent.create_session(session_id=scenario.session)
    requests = (await agent.run(PROMPT, session=session)).user_input_requests
    if requests and (answer := scenario.ask_human()) is not None:
        await agent.run(Message("user", [requests[0].to_function_approval_response(answer)]), session=session)


async def run_handoff(scenario: Scenario) -> None:
    scenario.first_call("handoff_to_researcher")
    client = OpenAIChatCompletionClient(model="gpt-4o")
    team = [
        Agent(client, name=name, tools=tools, require_per_service_call_history_persistence=True)
        for name, tools in ((AGENT, []), (SUBAGENT, Tools(scenario).wanted()))
    ]
    await HandoffBuilder(participants=team).with_start_agent(team[0]).build().run(PROMPT)


provider = tracer_provider()
enable_instrumentation(enable_sensitive_data=CONTENT)
main(
    provider.force_flush,
    Suite(run, [*BASIC, *UNFINISHED, *APPROVALS, "policy_denied", "subagent", "provider_tool"]),
    Suite(run_handoff, ["handoff"]),
)
