"""Guards Pydantic AI's tools, and asks for approval by deferring the call."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, Unpack

from pydantic_ai import ApprovalRequired, CallDeferred, DeferredToolResults, RunContext
from pydantic_ai.exceptions import ToolFailed

from spanseal import Answer, Audit, Options, Pending, Refused
from spanseal._guard import Origin, P, R


def guard(audit: Audit, **options: Unpack[Options]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Goes below `@agent.tool`. A deferred call's metadata is its `Request`."""
    steps = audit._guard(options, ApprovalRequired, CallDeferred)
    return lambda function: steps.wrap(function, _in_run)


def results(*answers: Answer) -> DeferredToolResults:
    """Returns the `deferred_tool_results` for a run inside `audit.resume(*answers)`."""
    return DeferredToolResults(approvals={answer["request"]["call_id"]: answer["approved"] for answer in answers})


@contextlib.contextmanager
def _in_run(arguments: dict[str, Any]) -> Iterator[Origin]:
    context = arguments.pop(next(iter(arguments), ""), None)
    if not isinstance(context, RunContext) or not context.tool_name:
        raise TypeError("a guarded tool takes its RunContext first: use @agent.tool, not @agent.tool_plain")
    requester = (context.metadata or {}).get("user_id")
    try:
        yield Origin(context.tool_name, context.tool_call_id, execution_id=context.conversation_id, requester=requester)
    except Refused as refusal:
        raise ToolFailed(str(refusal)) from refusal
    except Pending as pending:
        raise ApprovalRequired(metadata=dict(pending.request)) from None
