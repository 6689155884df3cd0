"""Google ADK with its own instrumentation, on the Gemini API."""

import os

from google.adk.agents import LlmAgent
from google.adk.code_executors import BuiltInCodeExecutor
from google.adk.runners import InMemoryRunner
from google.adk.tools import AgentTool, BaseTool, FunctionTool, ToolContext
from google.genai.types import Content, FunctionResponse, Part
from opentelemetry._logs import set_logger_provider
from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import SimpleLogRecordProcessor

from harness.run import APPROVALS, BASIC, UNFINISHED, Suite, main, server, tracer_provider
from harness.scenario import AGENT, INSTRUCTIONS, PROMPT, SUBAGENT, USER, Scenario
from harness.tools import BLOCKED, Tools, with_deadline

MODEL = "gemini-2.5-flash"
CONFIRMATION = "adk_request_confirmation"


def build(scenario: Scenario) -> LlmAgent:
    def guardrail(tool: BaseTool, args: dict[str, object], tool_context: ToolContext) -> dict[str, str] | None:
        return {"error": BLOCKED} if scenario.blocks(tool.name) else None

    tools = [
        FunctionTool(
            with_deadline(body) if scenario.name == "timeout" else body, require_confirmation=scenario.name in APPROVALS
        )
        for body in Tools(scenario).wanted()
    ]
    researcher = LlmAgent(name=SUBAGENT, model=MODEL, tools=[*tools])
    match scenario.name:
        case "subagent":
            scenario.first_call(SUBAGENT, request=PROMPT)
            return LlmAgent(name=AGENT, model=MODEL, tools=[AgentTool(researcher)])
        case "handoff":
            scenario.first_call("transfer_to_agent", agent_name=SUBAGENT)
            return LlmAgent(name=AGENT, model=MODEL, sub_agents=[researcher])
        case "provider_tool":
            scenario.first_call("code_execution")
            scenario.calls[0].id = ""
            return LlmAgent(name=AGENT, model=MODEL, code_executor=BuiltInCodeExecutor())
    return LlmAgent(name=AGENT, model=MODEL, instruction=INSTRUCTIONS, tools=[*tools], before_tool_callback=guardrail)


async def run(scenario: Scenario) -> None:
    runner = InMemoryRunner(build(scenario), app_name="invoices")
    await runner.session_service.create_session(app_name="invoices", user_id=USER, session_id=scenario.session)

    async def send(part: Part) -> list[str | None]:
        events = runner.run_async(
            user_id=USER, session_id=scenario.session, new_message=Content(role="user", parts=[part])
        )
        return [call.id async for event in events for call in event.get_function_calls() if call.name == CONFIRMATION]

    requests = await send(Part(text=PROMPT))
    if requests and (answer := scenario.ask_human()) is not None:
        await send(
            Part(function_response=FunctionResponse(id=requests[0], name=CONFIRMATION, response={"confirmed": answer}))
        )


os.environ.update(GOOGLE_API_KEY="scripted", GOOGLE_GEMINI_BASE_URL=server.url)
logs = LoggerProvider()  # Only log records name the user.
logs.add_log_record_processor(SimpleLogRecordProcessor(OTLPLogExporter()))
set_logger_provider(logs)
main(
    tracer_provider().force_flush,
    Suite(
        run,
        [*BASIC, *UNFINISHED, *APPROVALS, "policy_denied", "subagent", "handoff", "provider_tool"],
        raises=["failure", "parallel", "timeout", "unknown_tool"],
    ),
)
