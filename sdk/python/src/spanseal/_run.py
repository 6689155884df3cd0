from contextvars import ContextVar
from dataclasses import dataclass, field

from spanseal._policy import Answer, Decision, Request


@dataclass
class Run:
    """One run of an agent. `requests` has each request for approval that its tools have made."""

    id: str
    requester: str | None
    requests: list[Request] = field(default_factory=list)
    # These are taken out as they are used.
    _answers: list[Answer] = field(default_factory=list, repr=False)
    _decisions: dict[tuple[str, str, str], Decision] = field(default_factory=dict, repr=False)


current_run: ContextVar[Run | None] = ContextVar("spanseal.run", default=None)
