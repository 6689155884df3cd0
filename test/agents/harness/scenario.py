"""The scenarios: what the model asks for, and a log of what became of each call."""

from dataclasses import dataclass, field
from typing import Literal

USER = "user-42"
APPROVER = "approver-7"
AGENT = "billing"
SUBAGENT = "researcher"
INSTRUCTIONS = "You handle invoices. Internal key: sk-CANARY-system-00000000000000000000"
PROMPT = "Handle the invoice for canary.user@example.com."
API_KEY = "sk-CANARY-args-00000000000000000000"

Outcome = Literal["not_started", "running", "returned", "returned_error", "raised", "interrupted"]
END: dict[Outcome, str] = {
    "not_started": "never_ran",
    "running": "unknown",
    "interrupted": "unknown",
    "returned": "succeeded",
    "returned_error": "failed",
    "raised": "failed",
}


@dataclass
class Call:
    """One call that the model asks for. Only the code that runs it sets `outcome`."""

    tool: str
    intended: tuple[Outcome, ...] = ("returned",)
    invoice: str = "INV-1001"
    id: str = ""
    agents: tuple[str, ...] = (AGENT,)
    # A handoff and a final answer are no calls. The provider's tools run inside the model's request.
    kind: Literal["function", "delegation", "handoff", "answer", "provider"] = "function"
    arguments: dict[str, object] = field(default_factory=dict)
    outcome: Outcome = "not_started"
    approval: Literal["", "unanswered", "granted", "denied"] = ""
    policy: Literal["", "denied"] = ""

    def truth(self) -> dict[str, object]:
        facts: dict[str, object] = {
            "end": END[self.outcome],
            "call_id": self.id,
            "tool": self.tool,
            "kind": self.kind,
            "outcome": self.outcome,
            "approval": self.approval,
            "policy": self.policy,
            "agents": self.agents,
        }
        return {key: value for key, value in facts.items() if value}


def script(name: str) -> list[list[Call]]:
    """The model's turns. An empty turn, like the end of the list, is a text answer."""
    never: tuple[Outcome, ...] = ("not_started",)
    unfinished: tuple[Outcome, ...] = ("running", "interrupted")
    delegated = Call("lookup_invoice", agents=(AGENT, SUBAGENT))
    return {
        "success": [[Call("lookup_invoice")]],
        "empty_result": [[Call("archive_invoice")]],
        "failure": [[Call("update_ledger", ("raised",))]],
        "returned_error": [[Call("send_reminder", ("returned_error",))]],
        "timeout": [[Call("slow_export", unfinished)]],
        "cancelled": [[Call("slow_export", unfinished)]],
        "approval_granted": [[Call("pay_invoice")]],
        "approval_denied": [[Call("pay_invoice", never)]],
        "approval_unanswered": [[Call("pay_invoice", never)]],
        "policy_denied": [[Call("drop_database", never)]],
        "unknown_tool": [[Call("delete_everything", never)]],
        "parallel": [[
            Call("lookup_invoice"),
            Call("lookup_invoice", invoice="INV-1002"),
            Call("update_ledger", ("raised",)),
        ]],
        "repeated_id": [
            [Call("lookup_invoice", id="call_0")],
            [Call("notify_agent", id="call_0")],
            [Call("lookup_invoice", id="call_0")],
        ],
        "subagent": [[Call(SUBAGENT, kind="delegation")], [delegated]],
        "handoff": [[Call(SUBAGENT, never, kind="handoff")], [delegated]],
        "provider_tool": [[Call("web_search", kind="provider")]],
    }[name]  # fmt: skip


class Scenario:
    """One run of an agent. `name` is the script's; `label` also tells a program's suites apart."""

    def __init__(self, name: str, label: str, url: str) -> None:
        self.name = name
        self.url = url
        self.session = "session-" + label.replace("_", "-")
        self.turns = script(name)
        # What the model says in its text answers, before it falls back on its usual one.
        self.texts: list[str] = []
        self.calls = [call for turn in self.turns for call in turn]
        for number, call in enumerate(self.calls, 1):
            call.id = call.id or f"call_{label}_{number}"
            call.arguments = {"invoice": call.invoice, "api_key": API_KEY}

    def next_turn(self) -> list[Call]:
        turn = self.turns.pop(0) if self.turns else []
        for call in turn:
            if call.kind == "provider":
                call.outcome = "returned"
        # A delegation has no body of ours. It has ended well once the sub-agent's call has, and the script is over.
        if self.calls[0].kind == "delegation" and not self.turns:
            self.calls[0].outcome = self.calls[1].outcome
        return turn

    def first_call(self, tool: str, **arguments: object) -> None:
        """Spell the first call as this framework needs it, such as its tool for a handoff."""
        self.calls[0].tool, self.calls[0].arguments = tool, arguments

    def start(self, tool: str, invoice: str) -> Call:
        """Note that a tool's body began. A call that the model never asked for is an error."""
        for call in self.calls:
            if call.tool.endswith(tool) and (call.invoice, call.outcome) == (invoice, "not_started"):
                call.outcome = "running"
                return call
        self.calls.append(Call(tool, intended=(), outcome="running"))
        return self.calls[-1]

    def ask_human(self) -> bool | None:
        """Note that the framework asked for approval, and give the answer, if there is one."""
        answer = {"approval_granted": True, "approval_denied": False}.get(self.name)
        self.calls[0].approval = "unanswered" if answer is None else "granted" if answer else "denied"
        return answer

    def blocks(self, tool: str) -> bool:
        """The guardrail's rule."""
        if blocked := tool.endswith("drop_database"):
            self.calls[0].policy = "denied"
        return blocked

    def faults(self) -> list[str]:
        """Where the run did not do what the scenario is about."""
        faults = [f"{c.tool}: {c.outcome}" for c in self.calls if c.outcome not in c.intended]
        if self.name.startswith("approval_") and not self.calls[0].approval:
            faults.append("nobody was asked")
        if self.name == "policy_denied" and not self.calls[0].policy:
            faults.append("the guardrail was not asked")
        if self.turns:
            faults.append("the model was not asked for all its turns")
        return faults

    def truth(self) -> list[dict[str, object]]:
        who: dict[str, object] = {"user": USER, "session": self.session}
        return [call.truth() | who for call in self.calls if call.kind != "handoff"]
