import contextlib
from collections.abc import Callable, Collection, Iterator
from typing import Unpack

from opentelemetry import trace
from opentelemetry.sdk.trace.export import SpanExporter

from spanseal import attr
from spanseal._action import IDS, Action, approval_attributes, current, new_id
from spanseal._guard import Guard, Options, Origin, P, R
from spanseal._policy import Answer, Request
from spanseal._run import Run, current_run
from spanseal._sender import Ack, Sender
from spanseal._values import Attributes


class Audit:
    """Sends an agent's evidence to the collector. Make one for each agent, and keep it.

    The first arguments go into every record, and `attributes` adds any others. The default `exporter` is OTLP over
    HTTP, set up by the usual OTEL_EXPORTER_OTLP_* variables. `timeout` is how many seconds to wait for an
    acknowledgement. Once `max_buffer` bytes are unacknowledged, no guarded tool starts.
    """

    def __init__(
        self,
        agent: str | None = None,
        *,
        version: str | None = None,
        owner: str | None = None,
        purpose: str | None = None,
        data_boundary: str | None = None,
        attributes: Attributes | None = None,
        exporter: SpanExporter | None = None,
        timeout: float = 10,
        max_buffer: int = 64 << 20,
    ) -> None:
        self._sender = Sender(exporter, timeout, max_buffer)
        self._context: Attributes = {
            attr.ACTORS_AGENT_ID: agent,
            attr.COMPONENTS_AGENT_VERSION: version,
            attr.ACTORS_ACCOUNTABLE_OWNER_ID: owner,
            attr.REQUESTED_ACTION_PURPOSE: purpose,
            attr.REQUESTED_ACTION_DATA_BOUNDARY_REF: data_boundary,
            **(attributes or {}),
        }

    def guard(self, name: str | None = None, **options: Unpack[Options]) -> Callable[[Callable[P, R]], Callable[P, R]]:
        """Guards a function, sync or async. A call that may not run raises `Refused`, `Pending` or `NotRecorded`."""
        guard = self._guard(options)
        return lambda function: guard.wrap(
            function, lambda _: contextlib.nullcontext(Origin(name or function.__name__))
        )

    def _guard(self, options: Options, *pauses: type[Exception]) -> Guard:
        return Guard(self._sender, self._context, options, pauses)

    @property
    def action(self) -> Action:
        """The action of the guarded tool that is running."""
        try:
            return current.get()
        except LookupError:
            raise RuntimeError("no guarded tool is running") from None

    def receipt(self, system: str, ref: object) -> None:
        """Is short for `audit.action.receipt`."""
        self.action.receipt(system, ref)

    def read_back(self, *, expected: object, observed: object) -> None:
        """Is short for `audit.action.read_back`."""
        self.action.read_back(expected=expected, observed=observed)

    @contextlib.contextmanager
    def run(self, id: str | None = None, *, requester: str | None = None) -> Iterator[Run]:
        """Says who asked, for all guarded calls inside it. `id` is their `execution_id`."""
        token = current_run.set(run := Run(id or new_id(), requester))
        try:
            yield run
        finally:
            current_run.reset(token)

    @contextlib.contextmanager
    def resume(self, answer: Answer, *others: Answer) -> Iterator[Run]:
        """Goes on with a run that paused, in any process. Each answer serves the one call that asked for it."""
        first = answer["request"]["attributes"]
        with (
            self.run(first[attr.EXECUTION_ID], requester=first.get(attr.ACTORS_REQUESTER_ID)) as run,
            trace.get_tracer("spanseal").start_as_current_span("resume", record_exception=False) as span,
        ):
            run._answers += (answer, *others)
            # A framework reports a rejection in the new trace, under the call's id. This links that to the action.
            for request in (one["request"] for one in run._answers):
                link = {name: request["attributes"].get(name) for name in (*IDS, attr.REQUESTED_ACTION_ACTION)}
                self._sender.end(
                    self._sender.start(f"resume {request['tool']}", span, link | {attr.CALL_ID: request["call_id"]})
                )
            yield run

    def answer(
        self,
        request: Request,
        approved: bool,
        *,
        reviewer: str,
        roles: Collection[str],
        attributes: Attributes | None = None,
    ) -> Answer:
        """Records a person's answer, and waits for the acknowledgement. Call it where and when the person answers.

        `roles` are the reviewer's. An approval without the required one raises `PermissionError`.
        """
        self._sender.wait([self._answer(request, approved, reviewer, roles, attributes)])
        return Answer(approved=approved, request=request)

    async def answer_async(
        self,
        request: Request,
        approved: bool,
        *,
        reviewer: str,
        roles: Collection[str],
        attributes: Attributes | None = None,
    ) -> Answer:
        await self._sender.wait_async([self._answer(request, approved, reviewer, roles, attributes)])
        return Answer(approved=approved, request=request)

    def _answer(
        self, request: Request, approved: bool, reviewer: str, roles: Collection[str], more: Attributes | None
    ) -> Ack:
        if not isinstance(approved, bool) or not reviewer:  # a form's "false" must not approve
            raise TypeError("an answer needs True or False, and a reviewer")
        roles = [roles] if isinstance(roles, str) else list(roles)
        if approved and request["required_role"] not in roles:
            raise PermissionError(f"{reviewer} lacks the role {request['required_role']}")
        attributes = {
            **approval_attributes(request, "approved" if approved else "rejected"),
            attr.APPROVAL_REVIEWER_ID: reviewer,
            attr.APPROVAL_REVIEWER_TYPE: "human",
            attr.APPROVAL_REVIEWER_ROLES: roles,
            **(more or {}),
        }
        self._sender.admit()
        return self._sender.end(
            self._sender.start(f"answer for {request['tool']}", trace.get_current_span(), attributes)
        )

    def flush(self) -> None:
        """Waits until all that was recorded is acknowledged, or raises `NotRecorded`. It also runs at exit."""
        self._sender.wait(self._sender.unacknowledged())

    async def flush_async(self) -> None:
        await self._sender.wait_async(self._sender.unacknowledged())
