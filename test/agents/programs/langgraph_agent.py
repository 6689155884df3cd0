"""LangGraph's own graph, and LangChain's create_agent with its middleware, under four instrumentations."""

import contextlib
from collections.abc import Awaitable, Callable

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_tool_call
from langchain.tools.tool_node import ToolCallRequest
from langchain_core.messages import ToolMessage
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool, ToolException, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt

from harness.run import APPROVALS, BASIC, SETUP, UNFINISHED, Suite, main, server, tracer_provider
from harness.scenario import AGENT, INSTRUCTIONS, PROMPT, SUBAGENT, USER, Scenario
from harness.tools import BLOCKED, DECLINED, TIMEOUT, Tools

if MLFLOW := "mlflow" in SETUP:
    import mlflow


def tools_for(scenario: Scenario, ask_in_tool: bool) -> list[BaseTool]:
    bodies = Tools(scenario)

    async def send_reminder(invoice: str, api_key: str) -> str:
        """Send a reminder."""
        raise ToolException((await bodies.send_reminder(invoice, api_key))["error"])

    @tool
    async def pay_invoice(invoice: str, api_key: str) -> object:
        """Pay an invoice."""
        return await bodies.pay_invoice(invoice, api_key) if interrupt({"pay": invoice}) else DECLINED

    if scenario.name == "returned_error":
        return [StructuredTool.from_function(coroutine=send_reminder, handle_tool_error=True)]
    if scenario.name in APPROVALS and ask_in_tool:
        return [pay_invoice]
    return [StructuredTool.from_function(coroutine=body) for body in bodies.wanted()]


async def converse(agent: Runnable, scenario: Scenario, resume: Callable[[bool], object]) -> None:
    config: RunnableConfig = {"configurable": {"thread_id": scenario.session}, "metadata": {"user_id": USER}}
    with mlflow.tracing.context(user=USER, session_id=scenario.session) if MLFLOW else contextlib.nullcontext():
        state = await agent.ainvoke({"messages": [("user", PROMPT)]}, config)
        if "__interrupt__" in state and (answer := scenario.ask_human()) is not None:
            await agent.ainvoke(Command(resume=resume(answer)), config)


async def run_graph(scenario: Scenario) -> None:
    tools = tools_for(scenario, ask_in_tool=True)
    model = ChatOpenAI(model="gpt-4o").bind_tools(tools)

    async def think(state: MessagesState) -> dict[str, object]:
        return {"messages": [await model.ainvoke([("system", INSTRUCTIONS), *state["messages"]])]}

    graph = StateGraph(MessagesState)
    graph.add_node("model", think)
    graph.add_node(
        "tools", ToolNode(tools, handle_tool_errors=True), timeout=TIMEOUT if scenario.name == "timeout" else None
    )
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    await converse(graph.compile(InMemorySaver(), name=AGENT), scenario, lambda answer: answer)


async def run_agent(scenario: Scenario) -> None:
    model = ChatOpenAI(model="gpt-4o", use_responses_api=scenario.name == "provider_tool")
    own = tools_for(scenario, ask_in_tool=False)
    tools: list[BaseTool | dict[str, str]] = [*own]

    @wrap_tool_call
    async def guardrail(
        request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolMessage]]
    ) -> ToolMessage:
        if scenario.blocks(request.tool_call["name"]):
            return ToolMessage(BLOCKED, tool_call_id=request.tool_call["id"], status="error")
        return await handler(request)

    @tool(SUBAGENT)
    async def delegate(request: str) -> str:
        """Ask the researcher."""
        state = await create_agent(model, own, name=SUBAGENT).ainvoke({"messages": [("user", request)]})
        return str(state["messages"][-1].text)

    @tool
    def transfer_to_researcher() -> Command:
        """Hand over to the researcher."""
        return Command(goto=SUBAGENT, graph=Command.PARENT)

    if scenario.name == "subagent":
        scenario.first_call(SUBAGENT, request=PROMPT)
        tools = [delegate]
    elif scenario.name == "handoff":
        scenario.first_call("transfer_to_researcher")
        tools = [transfer_to_researcher]
    elif scenario.name == "provider_tool":
        tools = [{"type": "web_search"}]
    middleware = [HumanInTheLoopMiddleware({"pay_invoice": True}), guardrail]
    agent = create_agent(
        model, tools, system_prompt=INSTRUCTIONS, middleware=middleware, checkpointer=InMemorySaver(), name=AGENT
    )
    if scenario.name == "handoff":
        team = (
            StateGraph(MessagesState).add_node(AGENT, agent).add_node(SUBAGENT, create_agent(model, own, name=SUBAGENT))
        )
        agent = team.add_edge(START, AGENT).compile(name="team")
    await converse(agent, scenario, lambda answer: {"decisions": [{"type": "approve" if answer else "reject"}]})


def instrument() -> Callable[[], object]:
    if MLFLOW:
        mlflow.set_tracking_uri(server.url)
        mlflow.langchain.autolog()
        return lambda: mlflow.tracing.provider.provider.get().force_flush()
    provider = tracer_provider()
    if SETUP.endswith("langsmith"):
        from langchain_core.tracers.langchain import get_client

        return lambda: (get_client().flush(), provider.force_flush())
    if SETUP.endswith("traceloop"):
        from opentelemetry.instrumentation.langchain import LangchainInstrumentor

        LangchainInstrumentor().instrument()
    else:
        from openinference.instrumentation.langchain import LangChainInstrumentor

        LangChainInstrumentor().instrument()
    return provider.force_flush


main(
    instrument(),
    Suite(run_graph, [*BASIC, *UNFINISHED, *APPROVALS], raises=["timeout"]),
    Suite(
        run_agent,
        ["success", "failure", *APPROVALS, "policy_denied", "subagent", "handoff", "provider_tool"],
        prefix="langchain_",
        raises=["failure"],
    ),
)
