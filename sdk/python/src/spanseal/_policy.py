"""What a policy is asked and answers, and what goes to a reviewer and comes back."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypedDict


@dataclass(frozen=True)
class Call:
    """What a policy decides on."""

    tool: str
    arguments: Mapping[str, Any]
    requester: str | None


@dataclass(frozen=True)
class Policy:
    """Names one version of a policy. `digest` is the SHA-256 of its text, in hex."""

    id: str
    version: str
    digest: str

    def __post_init__(self) -> None:
        if not re.fullmatch("(sha256:)?[0-9a-fA-F]{64}", self.digest):
            raise ValueError(f"the digest of policy {self.id} is not a SHA-256 in hex")

    def allow(self, *rules: str, reason: str | None = None) -> "Decision":
        return Decision(self, "allow", rules, reason)

    def warn(self, *rules: str, reason: str | None = None) -> "Decision":
        return Decision(self, "warn", rules, reason)

    def block(self, *rules: str, reason: str | None = None) -> "Decision":
        return Decision(self, "block", rules, reason)

    def require_approval(self, *rules: str, role: str, reason: str | None = None) -> "Decision":
        return Decision(self, "require_approval", rules, reason, role)


@dataclass(frozen=True)
class Decision:
    """A policy's verdict, with the ids of the rules that matched and a short code for the reason."""

    policy: Policy
    verdict: Literal["allow", "warn", "require_approval", "block"]
    rules: tuple[str, ...] = ()
    reason: str | None = None
    role: str = ""


class Request(TypedDict):
    """A request for approval. It is plain JSON, and holds the arguments as they are: keep it as you keep those."""

    request_id: str
    call_id: str
    tool: str
    arguments: Any
    required_role: str
    requested_at: str
    attributes: dict[str, Any]
    """Links the answer to its action."""


class Answer(TypedDict):
    """What `Audit.answer` returns. It is plain JSON."""

    approved: bool
    request: Request
