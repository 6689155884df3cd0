"""Takes a call through its steps: policy, approval, acknowledgement, and only then the tool."""

import contextlib
import functools
import inspect
import json
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, ParamSpec, Required, TypedDict, TypeVar, cast

from opentelemetry import trace

from spanseal import attr
from spanseal._action import IDS, Steps, new_id
from spanseal._policy import Answer, Call, Decision, Request
from spanseal._run import Run, current_run
from spanseal._sender import Sender
from spanseal._values import Attributes, derive, encode, names_in

P = ParamSpec("P")
R = TypeVar("R")


class Options(TypedDict, total=False):
    """How a tool is guarded. A template is filled with the call's arguments, as by `str.format`."""

    policy: Required[Callable[[Call], Decision | Awaitable[Decision]]]
    """Decides each call. It may be async if the tool is."""
    action: str
    """What the tool does, such as "order.refund". The default is the tool's name."""
    resource: str
    """A template for what it is done to, such as "{order}"."""
    amount: str
    """A template for a decimal number."""
    currency: str
    """A template for an ISO 4217 code."""
    parameters: Mapping[str, str]
    """Templates for further values that an auditor should be able to read."""
    attributes: Attributes
    """Further attributes of the request."""
    omit: Collection[str]
    """Parameters that are no arguments of the call, such as a database connection."""
    ask: Callable[[Request], Answer | Awaitable[Answer]]
    """Gets an approval while the call waits. Without it, the call pauses."""
    wait: bool
    """False runs the tool without waiting for the collector's acknowledgement."""


@dataclass
class Origin:
    """What a framework knows of a call."""

    tool: str
    call_id: str | None = None
    decision_id: str | None = None
    execution_id: str | None = None
    requester: str | None = None
    span: trace.Span | None = None
    answer: Answer | None = None
    answer_is_used: bool = False
    decision: Decision | None = None


@dataclass
class Attempt:
    steps: Steps
    origin: Origin


class Guard:
    def __init__(
        self, sender: Sender, context: Attributes, options: Options, pauses: tuple[type[Exception], ...] = ()
    ) -> None:
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"a guard has no option {', '.join(sorted(unknown))}")
        if not callable(options.get("policy")):
            raise TypeError("a guard needs policy=, a function that takes a Call and returns a Decision")
        self._sender, self._options, self._pauses = sender, options, pauses
        templates = {
            attr.REQUESTED_ACTION_RESOURCE_ID: options.get("resource"),
            attr.REQUESTED_ACTION_AMOUNT_VALUE: options.get("amount"),
            attr.REQUESTED_ACTION_AMOUNT_CURRENCY: options.get("currency"),
        } | {attr.REQUESTED_ACTION_PARAMETERS + name: text for name, text in options.get("parameters", {}).items()}
        fixed = options.get("attributes", {})
        self._templates = {name: text for name, text in templates.items() if text is not None and name not in fixed}
        self._context = {name: value for name, value in context.items() if name not in self._templates}

    def wrap(
        self, function: Callable[P, R], around: Callable[[dict[str, Any]], AbstractContextManager[Origin]]
    ) -> Callable[P, R]:
        """`around` gets the arguments, and may drop some. It says where the call is from, and sees how it ends."""
        signature = self._check(function)

        def bind(args: tuple[object, ...], kwargs: dict[str, object]) -> dict[str, Any]:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            arguments = dict(bound.arguments)
            if (first := next(iter(arguments), None)) in ("self", "cls"):
                del arguments[first]
            for name, parameter in signature.parameters.items():
                if parameter.kind is parameter.VAR_KEYWORD:
                    arguments.update(arguments.pop(name))
            return arguments

        @functools.wraps(function)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
            with around(arguments := bind(args, kwargs)) as origin:
                return self._run(self.begin(origin, arguments), lambda: function(*args, **kwargs))

        @functools.wraps(function)
        async def guarded_async(*args: P.args, **kwargs: P.kwargs) -> object:
            with around(arguments := bind(args, kwargs)) as origin:
                attempt = self.begin(origin, arguments)
                return await self.run_async(attempt, lambda: cast(Awaitable[object], function(*args, **kwargs)))

        return cast(Callable[P, R], guarded_async) if inspect.iscoroutinefunction(function) else guarded

    def _check(self, function: Callable[..., object]) -> inspect.Signature:
        """Finds at start-up what would spoil every record."""
        name, signature = getattr(function, "__name__", repr(function)), inspect.signature(function)
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(f"{name} is a generator, so its work is not done when it returns")
        hooks = (self._options["policy"], self._options.get("ask"))
        if any(map(inspect.iscoroutinefunction, hooks)) and not inspect.iscoroutinefunction(function):
            raise TypeError(f"{name} must be async, as its policy or ask is")
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values()):
            named = set(self._options.get("omit", ())).union(*map(names_in, self._templates.values()))
            if unknown := named - signature.parameters.keys():
                raise TypeError(f"{name} has no parameter {', '.join(sorted(unknown))}")
        return signature

    def call(self, origin: Origin, arguments: Mapping[str, Any]) -> Call:
        omitted, run = self._options.get("omit", ()), current_run.get()
        kept = {name: value for name, value in arguments.items() if name not in omitted}
        return Call(origin.tool, kept, (run and run.requester) or origin.requester)

    def begin(self, origin: Origin, arguments: Mapping[str, Any]) -> Attempt:
        self._sender.admit()
        call, run = self.call(origin, arguments), current_run.get()
        span = origin.span or trace.get_current_span()
        shown = _tool_attributes(span, origin.tool)
        call_id = origin.call_id or (shown or {}).get("gen_ai.tool.call.id")
        if run and not origin.answer:
            origin.answer = _take_answer(run, call, origin.call_id)
        context = {
            **self._context,
            attr.EXECUTION_ID: run.id if run else origin.execution_id or _trace_id(span) or new_id(),
            attr.DECISION_ID: origin.decision_id or new_id(),
            attr.ACTORS_REQUESTER_ID: call.requester,
            attr.REQUESTED_ACTION_ACTION: self._options.get("action", call.tool),
            attr.TOOL_CALL_ARGUMENTS_DERIVED: derive(self._templates, call.arguments),
        } | dict(self._options.get("attributes", {}))
        if origin.answer:
            request = origin.answer["request"]
            context |= {name: request["attributes"].get(name) for name in IDS}
            call_id = request["call_id"]
        tool_span = None if shown is None else span
        return Attempt(Steps(self._sender, call, call_id or new_id(), context, span, tool_span), origin)

    def _run(self, attempt: Attempt, body: Callable[[], R]) -> R:
        steps, answer, ask = attempt.steps, attempt.origin.answer, self._options.get("ask")
        with steps.authorizing():
            if answer:
                steps.accept(answer, attempt.origin.answer_is_used)
            else:
                steps.request()
                if request := steps.decide(attempt.origin.decision or self._options["policy"](steps.call)):
                    self._wait(steps)
                    steps.accept(ask(request) if ask else steps.pause(request))
            self._wait(steps)
        with steps.running(self._pauses):
            result = body()
            if inspect.isawaitable(result):
                steps.leave_open("not_awaited")
            else:
                steps.returned(result)
            return result

    async def run_async(self, attempt: Attempt, body: Callable[[], Awaitable[R]]) -> R:
        await self.authorize_async(attempt)
        with attempt.steps.running(self._pauses):
            result = await body()
            attempt.steps.returned(result)
            return result

    async def decide_async(self, call: Call) -> Decision:
        return await _settled(self._options["policy"](call))

    async def authorize_async(self, attempt: Attempt) -> None:
        steps, answer, ask = attempt.steps, attempt.origin.answer, self._options.get("ask")
        with steps.authorizing():
            if answer:
                steps.accept(answer, attempt.origin.answer_is_used)
            else:
                steps.request()
                if request := steps.decide(attempt.origin.decision or await self.decide_async(steps.call)):
                    await self._wait_async(steps)
                    steps.accept(await _settled(ask(request)) if ask else steps.pause(request))
            await self._wait_async(steps)

    def _wait(self, steps: Steps) -> None:
        if self._options.get("wait", True):
            self._sender.wait(steps.acks)

    async def _wait_async(self, steps: Steps) -> None:
        if self._options.get("wait", True):
            await self._sender.wait_async(steps.acks)


async def _settled(value: R | Awaitable[R]) -> R:
    return await value if inspect.isawaitable(value) else value


def _take_answer(run: Run, call: Call, call_id: str | None) -> Answer | None:
    """An answer serves one call: the one with its id, or else the first with its arguments."""
    for answer in list(run._answers):
        request = answer["request"]
        if request["tool"] == call.tool and (
            request["call_id"] == call_id if call_id else request["arguments"] == json.loads(encode(call.arguments))
        ):
            with contextlib.suppress(ValueError):  # a parallel call took it
                run._answers.remove(answer)
                return answer
    return None


def _tool_attributes(span: trace.Span, tool: str) -> Mapping[str, Any] | None:
    """Returns the span's attributes if it is a framework's span of this tool, and no other action's yet."""
    attributes = getattr(span, "attributes", None) or {}
    names = [attributes.get(key) for key in ("gen_ai.tool.name", "tool.name", "traceloop.entity.name")]
    # OpenInference sets its attributes only at the end.
    if str(getattr(getattr(span, "instrumentation_scope", None), "name", "")).startswith("openinference."):
        names.append(getattr(span, "name", None))
    return attributes if tool in names and attr.DECISION_ID not in attributes else None


def _trace_id(span: trace.Span) -> str | None:
    context = span.get_span_context()
    return trace.format_trace_id(context.trace_id) if context.is_valid else None
