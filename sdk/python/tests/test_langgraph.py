"""What LangGraph's way of running a node again could get wrong."""

import asyncio
import json

import pytest
from langchain_core.messages import AIMessage
from langchain_core.tools import StructuredTool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, ToolRuntime
from langgraph.types import Command, interrupt
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.instrumentation.langchain import LangchainInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from spanseal import Policy, attr
from spanseal.langgraph import guard

RULES = Policy("p", "1", "ab" * 32)
CFO = {"reviewer": "cfo", "roles": ["finance"]}


class Agent:
    def __init__(self, audit, node=ToolNode, asks=False):
        self.ran, self.limit = [], 500

        @guard(audit, policy=self.decide)
        @tool
        async def pay(amount: int, runtime: ToolRuntime = None) -> str:
            """Pay."""
            self.ran.append(interrupt("why?") if asks else amount)
            return "paid"

        graph = StateGraph(MessagesState).add_node("tools", node([pay])).add_edge(START, "tools")
        self.graph = graph.compile(InMemorySaver())

    def decide(self, call):
        return RULES.require_approval(role="finance") if call.arguments["amount"] > self.limit else RULES.allow()

    def start(self, *amounts):
        calls = [{"name": "pay", "args": {"amount": amount}, "id": f"call_{amount}"} for amount in amounts]
        return self.invoke({"messages": [AIMessage("", tool_calls=calls)]})

    def resume(self, answer):
        return self.invoke(Command(resume=answer))

    def invoke(self, input):
        """Returns what the graph waits for, if anything."""
        self.state = asyncio.run(self.graph.ainvoke(input, {"configurable": {"thread_id": "t"}}))
        return self.state["__interrupt__"][0].value if "__interrupt__" in self.state else None


def test_a_rejection_holds_though_the_policy_has_changed(collector, audit):
    agent = Agent(audit)
    request = agent.start(900)
    agent.limit = 1000
    assert not agent.resume(audit.answer(request, False, **CFO))
    message = agent.state["messages"][-1]
    assert (agent.ran, message.status, message.content) == ([], "error", "pay did not run: the reviewer rejected it.")
    assert collector.values(attr.POLICY_DECISION) == ["require_approval"]
    assert json.loads(*collector.values(attr.TOOL_CALL_ARGUMENTS)) == {"amount": 900}


@pytest.mark.parametrize("junk", [True, "yes", {"approved": True}])
def test_a_bare_yes_is_asked_again_under_the_same_decision(collector, audit, junk):
    agent = Agent(audit)
    request = agent.start(900)
    assert agent.resume(junk)["request_id"] == request["request_id"]
    assert not agent.ran
    assert not agent.resume(audit.answer(request, True, **CFO))
    assert agent.ran == [900]
    assert len(set(collector.values(attr.DECISION_ID))) == 1


@pytest.mark.parametrize("approved", [900, 9000])
def test_parallel_calls_each_get_their_own_answer_and_run_once(audit, approved):
    agent = Agent(audit)
    request = agent.start(900, 9000)
    for _ in range(2):
        request = agent.resume(audit.answer(request, request["arguments"]["amount"] == approved, **CFO))
    assert (request, agent.ran) == (None, [approved])


def test_the_tools_own_interrupt_does_not_get_the_approval(audit):
    agent = Agent(audit, asks=True)
    assert agent.resume(audit.answer(agent.start(900), True, **CFO)) == "why?"
    assert not agent.ran


def test_equal_calls_with_no_id_each_need_an_approval(audit):
    def node(tools):
        async def twice(state):
            await tools[0].ainvoke({"amount": 900})
            await tools[0].ainvoke({"amount": 900})

        return twice

    agent = Agent(audit, node)
    first = agent.start()
    second = agent.resume(audit.answer(first, True, **CFO))
    assert second["request_id"] != first["request_id"]
    assert agent.ran == [900]
    agent.resume(audit.answer(second, True, **CFO))
    assert agent.ran == [900, 900]


def test_a_tool_with_a_json_schema_is_judged_on_all_that_it_gets(collector, audit):
    def remote(runtime=None, **arguments):
        return "done"

    schema = {"type": "object", "properties": {"amount": {"type": "integer"}}}
    pay = StructuredTool(name="pay", description="Pay.", args_schema=schema, func=remote)
    assert guard(audit, policy=lambda call: RULES.allow())(pay).invoke({"amount": 1, "cls": "first"}) == "done"
    assert json.loads(*collector.values(attr.TOOL_CALL_ARGUMENTS)) == {"amount": 1, "cls": "first"}


@pytest.mark.parametrize(
    "instrumentor", [LangChainInstrumentor, LangchainInstrumentor], ids=["openinference", "traceloop"]
)
def test_parallel_async_calls_each_join_their_own_span(audit, instrumentor):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    instrumentor().instrument(tracer_provider=provider)
    try:
        Agent(audit).start(1, 2)
    finally:
        instrumentor().uninstrument()
    joined = {
        span.attributes[attr.CALL_ID]: span for span in exporter.get_finished_spans() if attr.CALL_ID in span.attributes
    }
    assert sorted(joined) == ["call_1", "call_2"]
    assert all("pay" in span.name for span in joined.values())
