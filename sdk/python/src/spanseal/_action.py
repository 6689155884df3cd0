"""The spans of one action: its request, decision and approval, and the call."""

import contextlib
import json
import uuid
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import NoReturn, Protocol

from opentelemetry import trace

from spanseal import attr
from spanseal._errors import Pending, Refused
from spanseal._policy import Call, Decision, Request
from spanseal._run import current_run
from spanseal._sender import Ack, Sender
from spanseal._values import MAX_TEXT, Attributes, encode, evidence, sendable

current: ContextVar["Action"] = ContextVar("spanseal.action")

IDS = (attr.EXECUTION_ID, attr.DECISION_ID, attr.SCOPE_ORGANIZATION_REF)


def approval_attributes(request: Request, decision: str) -> Attributes:
    return request["attributes"] | {
        attr.REQUEST_ID: request["request_id"],
        attr.TOOL_CALL_TOOL: request["tool"],
        attr.APPROVAL_DECISION: decision,
        attr.APPROVAL_ARGUMENTS: encode(request["arguments"]),
        attr.APPROVAL_REQUIRED_ROLE: request["required_role"],
        attr.APPROVAL_REQUESTED_AT: request["requested_at"],
    }


class Action(Protocol):
    """One call of a guarded tool. `Audit.action` returns the one that is running."""

    def receipt(self, system: str, ref: object) -> None:
        """Records the id under which another system knows the change. Call it once for each change."""

    def read_back(self, *, expected: object, observed: object) -> None:
        """Records a look at the target, during the call or later. If the two are equal, the call is verified."""

    def fail(self, code: str) -> None:
        """Records that the call failed, for a tool that returns its error and does not raise it."""

    def set(self, attributes: Attributes) -> None:
        """Adds attributes to the call's span. `spanseal.attr` has their names."""


class Steps:
    """Is an `Action`, and has a method for each step that a guard takes."""

    def __init__(
        self,
        sender: Sender,
        call: Call,
        call_id: str,
        context: Attributes,
        parent: trace.Span,
        tool_span: trace.Span | None,
    ) -> None:
        self.call = call
        self._arguments = encode(call.arguments)  # now, as the tool may change them
        if len(self._arguments) > MAX_TEXT:
            raise ValueError(f"the arguments of {call.tool} are over {MAX_TEXT >> 20} MiB as JSON")
        self._sender, self._context = sender, sendable(context)
        self._call_id = call_id
        self._ids = {name: context.get(name) for name in IDS} | {attr.CALL_ID: call_id}
        self._parent = parent
        self._tool_span = tool_span or trace.INVALID_SPAN
        self._span: trace.Span = trace.INVALID_SPAN
        self.acks: list[Ack] = []
        self._ending: tuple[str, str | None] = ("succeeded", None)
        self._has_receipt = False

    def receipt(self, system: str, ref: object) -> None:
        self._has_receipt = True
        effect = {
            attr.TOOL_CALL_EFFECT_SYSTEM: system,
            attr.TOOL_CALL_EFFECT_RECEIPT_REF: None if ref is None else str(ref),
        }
        self._span.add_event("effect", sendable(effect))

    def read_back(self, *, expected: object, observed: object) -> None:
        look = {
            attr.TOOL_CALL_READ_BACK_EXPECTED: evidence(expected),
            attr.TOOL_CALL_READ_BACK_OBSERVED: evidence(observed),
        }
        self._send("read back", self._ids | look)

    def fail(self, code: str) -> None:
        self._ending = ("failed", code)

    def leave_open(self, code: str) -> None:
        self._ending = ("unknown", code)

    def set(self, attributes: Attributes) -> None:
        self._span.set_attributes(sendable(attributes))

    def _send(self, name: str, attributes: Attributes) -> None:
        self.acks.append(self._sender.end(self._sender.start(f"{name} {self.call.tool}", self._parent, attributes)))

    def _tag(self, attributes: Attributes) -> None:
        """Makes the framework's own span part of this action. It never gets content, as it may go elsewhere too."""
        self._tool_span.set_attributes(sendable({**self._ids, **attributes}))

    def request(self) -> None:
        self._send("request", self._context | self._ids)

    def decide(self, decision: object) -> Request | None:
        """Returns the request for approval, if one is needed."""
        if not isinstance(decision, Decision):
            raise TypeError(f"the policy of {self.call.tool} returned {type(decision).__name__}, not a Decision")
        # With the call's id beside the tool's name, this would report a call.
        self._send(
            "decide",
            {name: self._ids[name] for name in IDS}
            | {
                attr.TOOL_CALL_TOOL: self.call.tool,
                attr.POLICY_POLICY_ID: decision.policy.id,
                attr.POLICY_POLICY_VERSION: decision.policy.version,
                attr.POLICY_POLICY_DIGEST: "sha256:" + decision.policy.digest.removeprefix("sha256:"),
                attr.POLICY_DECISION: decision.verdict,
                attr.POLICY_INPUTS: encode(self.call),
                attr.POLICY_ARGUMENTS: self._arguments,
                attr.POLICY_MATCHED_RULE_IDS: decision.rules,
                attr.POLICY_REASON_CODES: [decision.reason] if decision.reason else [],
            },
        )
        if decision.verdict in ("allow", "warn"):
            return None
        if decision.verdict != "require_approval":
            self._refuse("blocked", f"policy {decision.policy.id} blocks it")
        request = Request(
            request_id=str(self._ids[attr.DECISION_ID]),
            call_id=self._call_id,
            tool=self.call.tool,
            arguments=json.loads(self._arguments),
            required_role=decision.role,
            requested_at=datetime.now(UTC).isoformat(),
            attributes=dict(self._context),
        )
        self._send("ask for approval of", approval_attributes(request, "pending"))
        return request

    def pause(self, request: Request) -> NoReturn:
        self._tag(
            {
                attr.REQUEST_ID: request["request_id"],
                attr.APPROVAL_DECISION: "pending",
                attr.TOOL_CALL_STATUS: "not_started",
            }
        )
        if run := current_run.get():
            run.requests.append(request)
        raise Pending(request)

    def accept(self, answer: object, used: bool = False) -> None:
        if not isinstance(answer, Mapping):
            raise TypeError(f"{self.call.tool} needs what audit.answer() returns, not {type(answer).__name__}")
        request = answer["request"]
        if answer["approved"] is not True:
            self._refuse("approval_rejected", "the reviewer rejected it")
        asked = (self._ids[attr.DECISION_ID], self.call.tool, json.loads(self._arguments))
        if (request["request_id"], request["tool"], request["arguments"]) != asked:
            self._refuse("approval_mismatch", "the approval is for another call")
        if used:
            raise Refused(f"{self.call.tool} may have run already, so it was not run again.", "approval_used")

    def _refuse(self, code: str, why: str) -> NoReturn:
        raise Refused(f"{self.call.tool} did not run: {why}.", code)

    @contextlib.contextmanager
    def authorizing(self) -> Iterator[None]:
        """Reports a call that never started, whatever stopped it."""
        try:
            yield
        except Pending:
            raise
        except BaseException as error:
            self._start()
            self._end("not_started", error.code if isinstance(error, Refused) else _type_of(error))
            raise

    @contextlib.contextmanager
    def running(self, pauses: tuple[type[Exception], ...]) -> Iterator[None]:
        self._start()
        token = current.set(self)
        try:
            yield
        except BaseException as error:
            causes = list(_causes(error))
            # The collector knows which types of error leave the effect open. Messages are never sent.
            self._span.set_status(trace.StatusCode.ERROR)
            for cause in causes:
                self._span.add_event("exception", {"exception.type": _type_of(cause)})
            cut_off = any(
                isinstance(cause, (TimeoutError, Pending, *pauses)) or not isinstance(cause, Exception)
                for cause in causes
            )
            self._end("unknown" if cut_off or self._has_receipt else None, _type_of(error))
            raise
        else:
            self._end(*self._ending)
        finally:
            current.reset(token)

    def returned(self, result: object) -> None:
        self.set({attr.TOOL_CALL_RESULT: evidence(result)})
        match result:  # the errors that MCP and LangChain return
            case {"isError": True} | object(is_error=True) | object(type="tool", status="error"):
                self.fail("tool_error")

    def _start(self) -> None:
        call = {attr.TOOL_CALL_TOOL: self.call.tool, attr.TOOL_CALL_ARGUMENTS: self._arguments}
        # It is never the current span: spans of the tool's own requests stay under the framework's.
        self._span = self._sender.start(self.call.tool, self._parent, self._ids | call)

    def _end(self, status: str | None, code: str | None) -> None:
        self.set({attr.TOOL_CALL_STATUS: status, attr.TOOL_CALL_ERROR_CODE: code})
        self._tag({attr.TOOL_CALL_STATUS: status})
        self._sender.end(self._span)


def new_id() -> str:
    return str(uuid.uuid4())


def _type_of(error: BaseException) -> str:
    return f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")


def _causes(error: BaseException) -> Iterator[BaseException]:
    seen: list[BaseException] = [error]
    for one in seen:
        yield one
        inner = [one.__cause__, one.__context__, *(one.exceptions if isinstance(one, BaseExceptionGroup) else ())]
        seen.extend(cause for cause in dict.fromkeys(inner) if cause is not None and cause not in seen)
