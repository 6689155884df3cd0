"""Record who asked, which policy decided, who approved and what a tool did, as OpenTelemetry spans."""

from spanseal import attr
from spanseal._action import Action
from spanseal._audit import Audit
from spanseal._errors import NotRecorded, Pending, Refused
from spanseal._guard import Options
from spanseal._policy import Answer, Call, Decision, Policy, Request
from spanseal._run import Run

__all__ = [
    "Action",
    "Answer",
    "Audit",
    "Call",
    "Decision",
    "NotRecorded",
    "Options",
    "Pending",
    "Policy",
    "Refused",
    "Request",
    "Run",
    "attr",
]
