"""Keeps spans until the collector acknowledges them, which the SDK's own processors do not."""

import asyncio
import atexit
import concurrent.futures
import logging
import os
import threading
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import ReadableSpan, SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from spanseal._errors import NotRecorded
from spanseal._values import Attributes, sendable

log = logging.getLogger("spanseal")

Ack = concurrent.futures.Future[None]

_SPAN_OVERHEAD = 2048
_BATCH_BYTES = 1 << 20
_RETRY_SECONDS = 0.5


@dataclass(eq=False)
class _Entry:
    span: ReadableSpan
    size: int
    ack: Ack = field(default_factory=Ack)


class Sender:
    def __init__(self, exporter: SpanExporter | None, timeout: float, max_buffer: int) -> None:
        self._given, self._timeout, self._max_buffer = exporter, timeout, max_buffer
        self._reset()
        # A forked worker has no sending thread, and what is waiting is its parent's to send.
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)
        atexit.register(self._flush_at_exit)

    def _reset(self) -> None:
        self._changed = threading.Condition()  # guards all below
        self._tracer: trace.Tracer | None = None
        self._fresh: deque[_Entry] = deque()
        self._unacknowledged: set[Ack] = set()
        self._size = 0

    def start(self, name: str, parent: trace.Span, attributes: Attributes) -> trace.Span:
        with self._changed:
            self._tracer = tracer = self._tracer or self._open()
        return tracer.start_span(name, trace.set_span_in_context(parent, Context()), attributes=sendable(attributes))

    def _open(self) -> trace.Tracer:
        """Runs at the first span, when the application has set up its own provider."""
        resource = getattr(trace.get_tracer_provider(), "resource", None)
        none = SpanLimits.UNSET  # arguments that were cut short would get another fingerprint
        limits = SpanLimits(none, none, none, none, none, none, none, none)
        tracer = TracerProvider(ALWAYS_ON, resource, shutdown_on_exit=False, span_limits=limits).get_tracer("spanseal")
        if isinstance(tracer, trace.NoOpTracer):
            raise NotRecorded("nothing can be recorded while OTEL_SDK_DISABLED is set")
        exporter = self._given or OTLPSpanExporter()
        threading.Thread(target=self._work, args=(exporter,), name="spanseal", daemon=True).start()
        return tracer

    def end(self, span: trace.Span) -> Ack:
        """Takes the span even if the buffer is full: it may tell of a call that has run."""
        span.end()
        assert isinstance(span, ReadableSpan)
        entry = _Entry(span, _SPAN_OVERHEAD + sum(len(str(value)) for value in (span.attributes or {}).values()))
        entry.ack.set_running_or_notify_cancel()  # so that no waiter can cancel it
        with self._changed:
            self._fresh.append(entry)
            self._unacknowledged.add(entry.ack)
            self._size += entry.size
            self._changed.notify()
        return entry.ack

    def admit(self) -> None:
        if self._size >= self._max_buffer:
            raise NotRecorded(f"the buffer is full: {self._size} bytes wait for the collector")

    def unacknowledged(self) -> list[Ack]:
        with self._changed:
            return list(self._unacknowledged)

    def wait(self, acks: Collection[Ack]) -> None:
        if concurrent.futures.wait(acks, self._timeout).not_done:
            raise self._no_answer()

    async def wait_async(self, acks: Collection[Ack]) -> None:
        try:
            async with asyncio.timeout(self._timeout):
                await asyncio.gather(*map(asyncio.wrap_future, acks))
        except TimeoutError:
            raise self._no_answer() from None

    def _no_answer(self) -> NotRecorded:
        return NotRecorded(f"the audit collector did not acknowledge within {self._timeout:g} s")

    def _flush_at_exit(self) -> None:
        try:
            self.wait(self.unacknowledged())
        except NotRecorded as error:
            log.error("%d audit spans are lost at exit: %s", len(self.unacknowledged()), error)

    def _work(self, exporter: SpanExporter) -> None:
        """Sends new spans and failed ones in turn. A failed batch is halved, so no bad span holds back the rest."""
        failed: deque[list[_Entry]] = deque()
        pause: float | None = None
        while True:
            batches = [self._take(pause), failed.popleft() if failed else []]
            refused = [batch for batch in batches if batch and not self._export(exporter, batch)]
            failed.extend(half for batch in refused for half in (batch[::2], batch[1::2]) if half)
            pause = _RETRY_SECONDS if refused else 0 if failed else None

    def _take(self, pause: float | None) -> list[_Entry]:
        batch, size = [], 0
        with self._changed:
            self._changed.wait_for(lambda: self._fresh, pause)
            while self._fresh and size < _BATCH_BYTES:
                batch.append(self._fresh.popleft())
                size += batch[-1].size
        return batch

    def _export(self, exporter: SpanExporter, batch: list[_Entry]) -> bool:
        try:
            if exporter.export([entry.span for entry in batch]) is not SpanExportResult.SUCCESS:
                return False
        except Exception as error:
            log.warning("audit spans will be sent again: %r", error)
            return False
        with self._changed:
            self._unacknowledged.difference_update(entry.ack for entry in batch)
            self._size -= sum(entry.size for entry in batch)
        for entry in batch:
            entry.ack.set_result(None)
        return True
