"""Runs a program's scenarios in one process, and writes their captures and their truth."""

import asyncio
import gzip
import json
import os
import re
import sys
import traceback
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from pathlib import Path

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from harness.scenario import Scenario
from harness.server import Server

# capture.py sets these.
SETUP = os.environ["OTEL_SERVICE_NAME"]
CONTENT = os.environ["CAPTURE_CONTENT"] == "on"
OUT = Path(os.environ["CAPTURE_OUT"])

BASIC = ("success", "empty_result", "failure", "returned_error", "unknown_tool", "parallel", "repeated_id")
UNFINISHED = ("timeout", "cancelled")
APPROVALS = ("approval_granted", "approval_denied", "approval_unanswered")

server = Server(os.environ["CAPTURE_ENDPOINT"])
os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] = server.url + "/v1/traces"
os.environ["OTEL_EXPORTER_OTLP_LOGS_ENDPOINT"] = server.url + "/v1/logs"
os.environ["OPENAI_BASE_URL"] = server.url + "/v1"


@dataclass
class Suite:
    """One way to build the agent, and the scenarios that it has."""

    run: Callable[[Scenario], Coroutine[None, None, None]]
    scenarios: Sequence[str]
    prefix: str = ""
    # The scenarios in which the framework lets an exception end the whole run.
    raises: Sequence[str] = ()


def tracer_provider() -> TracerProvider:
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), schedule_delay_millis=25))
    trace.set_tracer_provider(provider)
    return provider


def main(flush: Callable[[], object], *suites: Suite) -> None:
    """`flush` returns once the instrumentation has exported all that it holds."""
    truth: dict[str, object] = {}
    for suite in suites:
        for name in suite.scenarios:
            label = suite.prefix + name + ("" if CONTENT else "_content_off")
            scenario = server.scenario = Scenario(name, label, server.url)
            try:
                asyncio.run(_play(suite, scenario))
            except Exception:
                if name not in suite.raises:
                    server.faults.append(f"{label}: {traceback.format_exc()}")
            flush()
            server.faults += [f"{label}: {fault}" for fault in scenario.faults()]
            truth[f"{SETUP}/{label}"] = scenario.truth()
            _write(label)
    (OUT / "truth.json").write_text(json.dumps(truth))
    sys.exit("\n".join(server.faults) or None)


async def _play(suite: Suite, scenario: Scenario) -> None:
    run = asyncio.create_task(suite.run(scenario))
    if scenario.name == "cancelled":
        while scenario.calls[0].outcome == "not_started" and not run.done():
            await asyncio.sleep(0.05)
        run.cancel()
    await asyncio.wait([run])
    if not run.cancelled():
        run.result()


def _write(label: str) -> None:
    exports, server.exports = server.exports, {}
    if "/v1/traces" not in exports:
        server.faults.append(f"{label}: no span was exported")
    for path, lines in exports.items():
        suffix = ".logs" if path == "/v1/logs" else ""
        text = _neutral("".join(line + "\n" for line in lines))
        (OUT / f"{label}{suffix}.jsonl.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def _neutral(text: str) -> str:
    """Takes this machine out of a capture."""
    places = {
        sys.prefix: "/app/.venv",
        sys.base_prefix: "/usr",
        Path(__file__).parents[1]: "/app",
        Path.home(): "/home/app",
    }
    for place, neutral in places.items():
        text = text.replace(f"{place}", neutral)
    return re.sub(r'("key":"(?:host\.name|os\.version|process\.owner)","value":\{"stringValue":")[^"]*', r"\1app", text)
