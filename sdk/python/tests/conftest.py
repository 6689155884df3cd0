import threading

import pytest
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from spanseal import Audit, attr


class Collector(SpanExporter):
    """Refuses everything while it is down, and always the call of a tool named poison."""

    def __init__(self):
        self.spans, self.up, self.audits = [], threading.Event(), []
        self.up.set()

    def export(self, spans):
        if not self.up.is_set() or any(span.name == "poison" for span in spans):
            return SpanExportResult.FAILURE
        self.spans += spans
        return SpanExportResult.SUCCESS

    def audit(self, **settings):
        self.audits.append(Audit(exporter=self, **{"timeout": 60} | settings))
        return self.audits[-1]

    def values(self, name=attr.TOOL_CALL_STATUS):
        for audit in self.audits:
            audit.flush()
        return [span.attributes[name] for span in self.spans if name in span.attributes]


@pytest.fixture
def collector():
    return Collector()


@pytest.fixture
def audit(collector):
    return collector.audit()
