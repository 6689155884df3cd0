"""Guards the function tools of OpenAI Agents, and asks for approval by an interruption."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any, TypeVar, Unpack

import agents
from agents.function_schema import function_schema
from agents.tool_context import ToolContext
from pydantic import ValidationError

from spanseal import Answer, Audit, Options, Pending
from spanseal._guard import Origin
from spanseal._run import Run, current_run
from spanseal._values import encode

State = TypeVar("State", bound=agents.RunState[Any, Any])

_call_id: ContextVar[str | None] = ContextVar("spanseal.openai_agents.call_id", default=None)


def function_tool(
    audit: Audit, settings: Mapping[str, Any] | None = None, **options: Unpack[Options]
) -> Callable[[Callable[..., Any]], agents.FunctionTool]:
    """Takes the place of `@function_tool(**settings)`. Run the agent inside `audit.run()` or `audit.resume()`."""
    guard = audit._guard(options)

    def decorate(function: Callable[..., Any]) -> agents.FunctionTool:
        schema = function_schema(function, strict_json_schema=False)

        @contextlib.contextmanager
        def around(arguments: dict[str, Any]) -> Iterator[Origin]:
            if schema.takes_context:
                del arguments[next(iter(arguments))]
            origin = Origin(tool.name, _call_id.get())
            key = (tool.name, origin.call_id or "", encode(guard.call(origin, arguments).arguments))
            origin.decision = _run()._decisions.pop(key, None)
            yield origin

        async def needs_approval(_: object, sent: dict[str, Any], call_id: str) -> bool:
            run, origin = _run(), Origin(tool.name, call_id)
            if "ask" in options or any(answer["request"]["call_id"] == call_id for answer in run._answers):
                return False
            try:
                arguments = dict(schema.params_pydantic_model(**sent))
            except ValidationError:
                return False  # the SDK refuses the call
            call = guard.call(origin, arguments)
            origin.decision = await guard.decide_async(call)
            if getattr(origin.decision, "verdict", None) != "require_approval":
                run._decisions[tool.name, call_id, encode(call.arguments)] = origin.decision
                return False
            with contextlib.suppress(Pending):
                await guard.authorize_async(guard.begin(origin, arguments))
            return True

        tool = agents.function_tool(guard.wrap(function, around), needs_approval=needs_approval, **settings or {})
        invoke = tool.on_invoke_tool

        async def invoke_with_id(context: ToolContext[Any], arguments: str) -> Any:
            token = _call_id.set(context.tool_call_id)
            try:
                return await invoke(context, arguments)
            finally:
                _call_id.reset(token)

        tool.on_invoke_tool = invoke_with_id
        return tool

    return decorate


def answered(state: State, *answers: Answer) -> State:
    """Gives the answers to a paused state, for a run inside `audit.resume(*answers)`."""
    waiting = {item.call_id: item for item in state.get_interruptions()}
    for answer in answers:
        if not (item := waiting.get(answer["request"]["call_id"])):
            raise LookupError(f"the state does not wait for call {answer['request']['call_id']}")
        if answer["approved"]:
            state.approve(item)
        else:
            state.reject(item)
    return state


def _run() -> Run:
    if not (run := current_run.get()):
        raise RuntimeError("run the agent inside `with audit.run():`")
    return run
