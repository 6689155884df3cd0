"""A LangGraph agent that refunds orders and knows nothing of Spanseal. Its bank writes a statement."""

import csv

from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from openinference.instrumentation.langchain import LangChainInstrumentor

from harness.run import OUT, Suite, main, tracer_provider
from harness.scenario import AGENT, API_KEY, INSTRUCTIONS, PROMPT, USER, Scenario

REFUNDS = [("ord_7", 40.5), ("ord_8", 9000), ("ord_closed", 12)]


async def run(scenario: Scenario) -> None:
    statement = [["receipt_ref", "order", "amount"]]
    for call, (order, amount) in zip(scenario.calls, REFUNDS, strict=True):
        call.tool, call.invoice = "refund", order
        call.arguments = {"order": order, "amount": amount, "currency": "EUR", "api_key": API_KEY}

    @tool
    async def refund(order: str, amount: float, currency: str, api_key: str) -> dict[str, str]:
        """Refund an order."""
        call = scenario.start("refund", order)
        if order == "ord_closed":
            call.outcome = "raised"
            raise RuntimeError("the account is closed")
        call.outcome, receipt = "returned", f"re_{len(statement)}"
        statement.append([receipt, order, f"{amount:.2f} {currency}"])
        return {"status": "ok", "refund_id": receipt, "session_token": "CANARY-result-token"}

    model = ChatOpenAI(model="gpt-4o").bind_tools([refund])

    async def think(state: MessagesState) -> dict[str, object]:
        return {"messages": [await model.ainvoke([("system", INSTRUCTIONS), *state["messages"]])]}

    graph = StateGraph(MessagesState).add_node("model", think)
    graph.add_node("tools", ToolNode([refund], handle_tool_errors=True))
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    await graph.compile(name=AGENT).ainvoke(
        {"messages": [("user", PROMPT)]},
        {"configurable": {"thread_id": scenario.session}, "metadata": {"user_id": USER}},
    )
    with (OUT / "bank.csv").open("w") as file:
        csv.writer(file, lineterminator="\n").writerows(statement)


provider = tracer_provider()
LangChainInstrumentor().instrument()
main(provider.force_flush, Suite(run, ["parallel"]))
