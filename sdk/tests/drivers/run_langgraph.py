import json
import sys

import langgraph_refunds as recipe
from common import job, prompt, report
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.sqlite import SqliteSaver


class Scripted(BaseChatModel):
    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **settings):
        return self

    def _generate(self, messages, *args, **settings):
        last = messages[-1]
        calls = [{"name": "refund", "args": json.loads(last.content), "id": "call_0"}] if last.type == "human" else []
        return ChatResult(generations=[ChatGeneration(message=AIMessage("" if calls else "Done.", tool_calls=calls))])


if sys.argv[1] == "openinference":
    from openinference.instrumentation.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument()
elif sys.argv[1] == "traceloop":
    from opentelemetry.instrumentation.langchain import LangchainInstrumentor

    LangchainInstrumentor().instrument()

with SqliteSaver.from_conn_string("threads.db") as checkpointer:
    agent, paused = recipe.build(Scripted(), checkpointer), {}
    for order in job.get("start", {}):
        for request in recipe.start(agent, f"case_{order}", "usr_4821", prompt(order)):
            paused[order] = request
    for order, approved in job.get("review", {}).items():
        recipe.review(agent, f"case_{order}", job["paused"][order], approved, "usr_cfo", ["finance"])
report(paused)
