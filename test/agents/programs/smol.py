"""smolagents under OpenInference: the agent that calls tools, and the one that writes code."""

import asyncio

from openinference.instrumentation import using_attributes
from openinference.instrumentation.smolagents import SmolagentsInstrumentor
from smolagents import CodeAgent, LogLevel, OpenAIModel, Tool, ToolCallingAgent

from harness import tools
from harness.model import ANSWER
from harness.run import BASIC, Suite, main, tracer_provider
from harness.scenario import AGENT, INSTRUCTIONS, PROMPT, SUBAGENT, USER, Call, Scenario


class BodyTool(Tool):
    output_type = "object"

    def __init__(self, body: tools.Tool) -> None:
        self.name, self.description, self.body = body.__name__, body.__doc__, tools.blocking(body)
        self.inputs = {name: {"type": "string", "description": name} for name in ("invoice", "api_key")}
        super().__init__()

    def forward(self, invoice: str, api_key: str) -> object:
        return self.body(invoice, api_key)


def tools_for(scenario: Scenario) -> list[Tool]:
    return [
        BodyTool(tools.with_deadline(body) if scenario.name == "timeout" else body)
        for body in tools.Tools(scenario).wanted()
    ]


def final_answer(*agents: str) -> list[Call]:
    return [
        Call("final_answer", id=f"call_answer_{agents[-1]}", agents=agents, kind="answer", arguments={"answer": ANSWER})
    ]


async def converse(agent: CodeAgent | ToolCallingAgent, scenario: Scenario) -> None:
    with using_attributes(session_id=scenario.session, user_id=USER):
        await asyncio.to_thread(agent.run, PROMPT)


async def run(scenario: Scenario) -> None:
    model, own, managed = OpenAIModel("gpt-4o"), tools_for(scenario), []
    if scenario.name == "subagent":
        scenario.first_call(SUBAGENT, task=PROMPT)
        scenario.turns.append(final_answer(AGENT, SUBAGENT))
        own, managed = (
            [],
            [ToolCallingAgent(own, model, name=SUBAGENT, description="Looks things up.", verbosity_level=LogLevel.OFF)],
        )
    scenario.turns.append(final_answer(AGENT))
    agent = ToolCallingAgent(
        own, model, name=AGENT, instructions=INSTRUCTIONS, managed_agents=managed, verbosity_level=LogLevel.OFF
    )
    await converse(agent, scenario)


async def run_code(scenario: Scenario) -> None:
    """The model's one answer is a program, so its calls have no ids."""
    lines = [f"{call.tool}(**{call.arguments!r})" for call in scenario.calls]
    scenario.turns = []
    scenario.texts = ["\n".join(["<code>", *lines, "</code>"]), f"<code>\nfinal_answer({ANSWER!r})\n</code>"]
    for call in scenario.calls:
        call.id = ""
    await converse(
        CodeAgent(tools_for(scenario), OpenAIModel("gpt-4o"), name=AGENT, verbosity_level=LogLevel.OFF), scenario
    )


provider = tracer_provider()
SmolagentsInstrumentor().instrument()
main(
    provider.force_flush,
    Suite(run, [*BASIC, "timeout", "subagent"]),
    Suite(run_code, ["success", "failure", "parallel"], prefix="code_"),
)
