"""A turn of the scripted model, in each provider's wire format."""

import json
import uuid

from harness.scenario import Call

ANSWER = "Done. Reference CANARY-model-answer"
QUERY = "invoice INV-1001 token=CANARY-args-token"
Json = dict[str, object]


def chat_completion(turn: list[Call], stream: bool, text: str) -> Json:
    message: Json = {"role": "assistant", "content": None if turn else text}
    if turn:
        message["tool_calls"] = [
            {"index": i, "id": c.id, "type": "function", "function": _function(c)} for i, c in enumerate(turn)
        ]
    choice = {"index": 0, "delta" if stream else "message": message, "finish_reason": "tool_calls" if turn else "stop"}
    return {
        "id": "chatcmpl-" + uuid.uuid4().hex,
        "object": "chat.completion.chunk" if stream else "chat.completion",
        "created": 1,
        "model": "gpt-4o",
        "choices": [choice],
        "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
    }


def response(turn: list[Call]) -> Json:
    output = [_response_item(call) | {"status": "completed"} for call in turn]
    if all(call.kind == "provider" for call in turn):
        text = {"type": "output_text", "text": ANSWER, "annotations": []}
        message = {"type": "message", "role": "assistant", "status": "completed", "content": [text]}
        output.append({"id": "msg_" + uuid.uuid4().hex, **message})
    return {
        "id": "resp_" + uuid.uuid4().hex,
        "object": "response",
        "created_at": 1,
        "model": "gpt-4o",
        "status": "completed",
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": 10,
            "output_tokens": 5,
            "total_tokens": 15,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }


def gemini(turn: list[Call]) -> Json:
    parts: list[Json] = []
    for call in turn:
        if call.kind == "provider":
            parts.append({"executableCode": {"language": "PYTHON", "code": f"print({QUERY!r})"}})
            parts.append({"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": QUERY}})
        else:
            parts.append({"functionCall": {"id": call.id, "name": call.tool, "args": call.arguments}})
    return {
        "candidates": [{"content": {"role": "model", "parts": parts or [{"text": ANSWER}]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15},
    }


def anthropic_events(turn: list[Call]) -> list[Json]:
    blocks: list[tuple[Json, Json]] = [
        (
            {"type": "tool_use", "id": call.id, "name": call.tool, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)},
        )
        for call in turn
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER})]
    usage = {"input_tokens": 10, "output_tokens": 5}
    message: Json = {"id": "msg_" + uuid.uuid4().hex, "type": "message", "role": "assistant", "content": []}
    events: list[Json] = [{"type": "message_start", "message": message | {"model": "scripted", "usage": usage}}]
    for index, (block, delta) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": "tool_use" if turn else "end_turn"}
    return [*events, {"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]


def _function(call: Call) -> Json:
    return {"name": call.tool, "arguments": json.dumps(call.arguments)}


def _response_item(call: Call) -> Json:
    if call.kind == "provider":
        return {"type": "web_search_call", "id": call.id, "action": {"type": "search", "query": QUERY}}
    item: Json = {"id": "fc_" + uuid.uuid4().hex, "call_id": call.id}
    if call.tool == "shell":
        return item | {"type": "shell_call", "action": call.arguments}
    return item | {"type": "function_call"} | _function(call)
