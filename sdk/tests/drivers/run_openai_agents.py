import asyncio
import sys

import openai_agents_refunds as recipe
from agents import Model, ModelResponse, Usage, set_trace_processors
from common import start_and_review
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText


class Scripted(Model):
    async def get_response(self, system_instructions, input, *args, **settings):
        if len(input) == 1:
            item = ResponseFunctionToolCall(
                type="function_call", call_id="call_0", name="refund", arguments=input[0]["content"]
            )
        else:
            text = ResponseOutputText(type="output_text", text="Done.", annotations=[])
            item = ResponseOutputMessage(id="m", type="message", role="assistant", status="completed", content=[text])
        return ModelResponse([item], Usage(), None)

    def stream_response(self, *args, **settings):
        raise NotImplementedError


set_trace_processors([])  # the default one reports to OpenAI
if sys.argv[1] == "openinference":
    from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
else:
    from opentelemetry.instrumentation.openai_agents import OpenAIAgentsInstrumentor

OpenAIAgentsInstrumentor().instrument()
asyncio.run(start_and_review(recipe, recipe.build(Scripted())))
