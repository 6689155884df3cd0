"""An MCP server on loopback, whose spans come from another service than its client's."""

import asyncio
import socket
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import cast

import uvicorn
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from starlette.applications import Starlette

from harness.run import SETUP
from harness.scenario import Call, Scenario


def side() -> str:
    return "server" if threading.current_thread().name == "server" else "client"


class TwoServices(trace.TracerProvider):
    """Both ends share this process, for one truth log. The thread tells whose span it is."""

    def __init__(self) -> None:
        self.providers = {
            end: TracerProvider(resource=Resource.create({"service.name": f"{SETUP}-{end}"}))
            for end in ("server", "client")
        }
        for provider in self.providers.values():
            provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), schedule_delay_millis=25))
        trace.set_tracer_provider(self)

    def get_tracer(self, *args: object, **kwargs: object) -> trace.Tracer:
        return cast(trace.Tracer, _Tracers({end: p.get_tracer(*args, **kwargs) for end, p in self.providers.items()}))

    def force_flush(self) -> None:
        for provider in self.providers.values():
            provider.force_flush()


class _Tracers:
    def __init__(self, tracers: dict[str, trace.Tracer]) -> None:
        self.tracers = tracers

    def __getattr__(self, name: str) -> object:
        return getattr(self.tracers[side()], name)


@asynccontextmanager
async def serve(app: Starlette) -> AsyncIterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=2))
        thread = threading.Thread(target=server.run, args=([listener],), name="server")
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            await asyncio.sleep(0.3)  # A notice of cancellation gets there before the shutdown.
            server.should_exit = True
            await asyncio.to_thread(thread.join)


async def make_calls(scenario: Scenario, call_tool: Callable[[Call], Awaitable[object]]) -> None:
    """There is no model, so no call has an id. An error ends its call, not the client."""
    while turn := scenario.next_turn():
        for call in turn:
            call.id, call.agents = "", ()
        await asyncio.gather(*map(call_tool, turn), return_exceptions=True)
