"""Guards LangChain's tools, and asks for approval by LangGraph's `interrupt()`."""

import contextlib
import inspect
import itertools
import logging
import sys
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, Unpack

from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.types import interrupt

from spanseal import Answer, Audit, Options, Pending, Refused
from spanseal._guard import Origin

_call_id: ContextVar[str | None] = ContextVar("spanseal.langgraph.call_id", default=None)
# The calls of one node run side by side, and share its answers.
_lock = threading.Lock()
_counters: weakref.WeakKeyDictionary[object, defaultdict[str, Iterator[int]]] = weakref.WeakKeyDictionary()


def guard(audit: Audit, **options: Unpack[Options]) -> Callable[[BaseTool], BaseTool]:
    """Goes above `@tool`. The interrupt's value is a `Request`: resume with the `Answer` to it."""
    steps = audit._guard(options, GraphBubbleUp)

    def decorate(tool: BaseTool) -> BaseTool:
        if not isinstance(tool, StructuredTool):
            raise TypeError("put @guard above @tool, or give it a StructuredTool")

        # What the function takes and the model is not asked for, the graph injects.
        asked = getattr(tool.tool_call_schema, "model_fields", None) or tool.args
        functions = {name: function for name in ("func", "coroutine") if (function := getattr(tool, name))}
        injected = {name for one in functions.values() for name in inspect.signature(one).parameters} - asked.keys()

        def around(arguments: dict[str, Any]) -> contextlib.AbstractContextManager[Origin]:
            for name in injected:
                arguments.pop(name, None)
            return _in_node(tool.name)

        fields: dict[str, Any] = dict(tool, handle_tool_error=tool.handle_tool_error or True)
        fields.update({name: steps.wrap(function, around) for name, function in functions.items()})
        return _GuardedTool(**fields)

    return decorate


class _GuardedTool(StructuredTool):
    """Passes on the call's id, which a tool's function does not get."""

    def run(self, *args: Any, **kwargs: Any) -> Any:
        with _calling(kwargs.get("tool_call_id")):
            return super().run(*args, **kwargs)

    async def arun(self, *args: Any, **kwargs: Any) -> Any:
        with _calling(kwargs.get("tool_call_id")):
            return await super().arun(*args, **kwargs)


@contextlib.contextmanager
def _calling(call_id: str | None) -> Iterator[None]:
    token = _call_id.set(call_id)
    try:
        yield
    finally:
        _call_id.reset(token)


@contextlib.contextmanager
def _in_node(tool: str) -> Iterator[Origin]:
    config = ensure_config()
    origin = _origin(tool, config)
    try:
        yield origin
    except Refused as refusal:
        raise ToolException(str(refusal)) from refusal
    except Pending as pending:
        if pending.request["request_id"] != origin.decision_id:  # outside a graph, or from a guard inside the tool
            raise
        with _lock:
            while True:  # it returns the answers to other calls, and then raises
                if not _request_id(interrupt(pending.request)):
                    logging.getLogger("spanseal").warning(
                        "%s asks again: resume with what audit.answer() returns", tool
                    )


def _origin(tool: str, config: RunnableConfig) -> Origin:
    known = {**config.get("metadata", {}), **config.get("configurable", {})}
    origin = Origin(tool, _call_id.get(), execution_id=known.get("thread_id"), requester=known.get("user_id"))
    # OpenInference does not make its span the current one.
    if openinference := sys.modules.get("openinference.instrumentation.langchain"):
        origin.span = openinference.get_current_span()
    # No public function shows the answers without asking again.
    if scratchpad := known.get("__pregel_scratchpad"):
        name, task = origin.call_id or tool, known["checkpoint_ns"].rpartition(":")[2]
        with _lock:
            # A resumed node runs from its start, and each call must get the id that it had.
            count = _counters.setdefault(scratchpad.get_null_resume, defaultdict(lambda: itertools.count(1)))
            origin.decision_id = f"{task}/{name}/{next(count[name])}"
            origin.call_id = origin.call_id or origin.decision_id
            given = [value for value in (*scratchpad.resume, scratchpad.get_null_resume(False)) if value is not None]
            origin.answer = _answer(origin.decision_id, given)
            # Each answer starts the node once, so an older one has had its call.
            origin.answer_is_used = bool(origin.answer) and origin.answer != given[-1]
    return origin


def _answer(request_id: str, given: list[Any]) -> Answer | None:
    """Finds the answer by its request. LangGraph goes by order, which could give it to a parallel call."""
    answer: Answer | None = next((value for value in given if _request_id(value) == request_id), None)
    with contextlib.suppress(GraphInterrupt):
        while answer and _request_id(interrupt(answer["request"])) != request_id:
            pass  # until it is used up, so that no later interrupt() gets it
    return answer


def _request_id(value: object) -> object:
    match value:
        case {"approved": bool(), "request": {"request_id": request_id}}:
            return request_id
    return None
