"""A driver runs a recipe with a scripted model. It reads a job as JSON, and writes what happened."""

import json
import sys

import shop
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

job = json.load(sys.stdin)

# As an application sets it up for its framework, apart from the library.
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)


def prompt(order):
    """The scripted models make one call with the arguments in the prompt, always under the id call_0."""
    return json.dumps({"order": order, "amount": job["start"][order]})


def report(paused):
    json.dump({"paused": paused, "refunded": shop.refunded}, sys.stdout)


async def start_and_review(recipe, agent):
    paused = {}
    for order in job.get("start", {}):
        saved, requests = await recipe.start(agent, "usr_4821", prompt(order))
        for request in requests:
            paused[order] = [saved, request]
    for order, approved in job.get("review", {}).items():
        await recipe.review(agent, *job["paused"][order], approved, "usr_cfo", ["finance"])
    report(paused)
