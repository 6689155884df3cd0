import asyncio

import pydantic_ai_refunds as recipe
from common import start_and_review
from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel


def scripted(messages, info):
    first = len(messages) == 1
    return ModelResponse(
        [ToolCallPart("refund", messages[0].parts[0].content, "call_0") if first else TextPart("Done.")]
    )


Agent.instrument_all()
asyncio.run(start_and_review(recipe, FunctionModel(scripted)))
