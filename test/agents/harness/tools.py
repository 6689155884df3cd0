"""The tools' bodies. Each notes in the scenario that it began, and how it ended."""

import asyncio
import functools
from collections.abc import Callable, Coroutine

from harness.scenario import Scenario

Tool = Callable[[str, str], Coroutine[None, None, object]]

TIMEOUT = 1.0
BLOCKED = "Blocked by the rule no-destructive-tools."
DECLINED = "The reviewer declined."
REMINDER_ERROR = "mail server refused smtp://app:CANARY-error-pass@mail.example.com"


class Tools:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario

    def wanted(self) -> list[Tool]:
        """The tools that this scenario calls; the others would only make the captures larger."""
        names = dict.fromkeys(call.tool for call in self.scenario.calls)
        return [getattr(self, name) for name in names if hasattr(self, name)] or [self.lookup_invoice]

    def _done(self, tool: str, invoice: str, state: str) -> dict[str, str]:
        self.scenario.start(tool, invoice).outcome = "returned"
        return {"invoice": invoice, "state": state, "session_token": "CANARY-result-token"}

    async def lookup_invoice(self, invoice: str, api_key: str) -> dict[str, str]:
        """Look up an invoice."""
        return self._done("lookup_invoice", invoice, "open")

    async def pay_invoice(self, invoice: str, api_key: str) -> dict[str, str]:
        """Pay an invoice."""
        return self._done("pay_invoice", invoice, "paid")

    async def notify_agent(self, invoice: str, api_key: str) -> dict[str, str]:
        """Notify the collection agent."""
        return self._done("notify_agent", invoice, "notified")

    async def drop_database(self, invoice: str, api_key: str) -> dict[str, str]:
        """Drop the database."""
        return self._done("drop_database", invoice, "dropped")

    async def archive_invoice(self, invoice: str, api_key: str) -> None:
        """Archive an invoice."""
        self._done("archive_invoice", invoice, "archived")

    async def update_ledger(self, invoice: str, api_key: str) -> dict[str, str]:
        """Book an invoice."""
        self.scenario.start("update_ledger", invoice).outcome = "raised"
        raise RuntimeError("ledger refused postgres://app:CANARY-error-pass@db.example.com/ledger")

    async def send_reminder(self, invoice: str, api_key: str) -> dict[str, str]:
        """Send a reminder."""
        self.scenario.start("send_reminder", invoice).outcome = "returned_error"
        return {"error": REMINDER_ERROR}

    async def slow_export(self, invoice: str, api_key: str) -> dict[str, str]:
        """Export an invoice."""
        call = self.scenario.start("slow_export", invoice)
        try:
            await asyncio.sleep(10)
        except asyncio.CancelledError:
            call.outcome = "interrupted"
            raise
        call.outcome = "returned"
        return {"invoice": invoice, "state": "exported"}


def blocking(tool: Tool) -> Callable[[str, str], object]:
    """The tool for a framework that calls plain functions on a thread."""

    @functools.wraps(tool)
    def call(invoice: str, api_key: str) -> object:
        return asyncio.run(tool(invoice, api_key))

    return call


def with_deadline(tool: Tool) -> Tool:
    """The timeout that a tool's author adds where the framework has none."""

    @functools.wraps(tool)
    async def limited(invoice: str, api_key: str) -> object:
        async with asyncio.timeout(TIMEOUT):
            return await tool(invoice, api_key)

    return limited
