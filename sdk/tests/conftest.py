"""Runs the real collector, with the shipped configuration, for the tests of this folder."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

SDK = Path(__file__).parents[1]
BIN = SDK.parent / "bin"
# Where sdk/check has built the TypeScript and Go programs.
APPS = Path(os.environ["SPANSEAL_APPS"])


def free_addresses(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    addresses = [f"127.0.0.1:{listener.getsockname()[1]}" for listener in listeners]
    for listener in listeners:
        listener.close()
    return addresses


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited for a minute"
        time.sleep(0.2)


class Collector:
    def __init__(self, folder):
        self.folder, self.process = folder, None
        self.http, *self.others = free_addresses(5)
        self.env = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": os.pathsep.join([str(SDK / "recipes"), os.environ.get("PYTHONPATH", "")]),
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{self.http}",
            "OTEL_SERVICE_NAME": "shop",
            "OTEL_RESOURCE_ATTRIBUTES": "deployment.environment.name=test",
            "OTEL_BSP_SCHEDULE_DELAY": "100",
        }
        self.spanseal("init", "data/keys")

    def start(self):
        settings = [
            f"receivers::otlp/audit::protocols::http::endpoint: {self.http}",
            f"receivers::otlp/audit::protocols::grpc::endpoint: {self.others[0]}",
            f"receivers::otlp/traces::protocols::http::endpoint: {self.others[1]}",
            f"receivers::otlp/traces::protocols::grpc::endpoint: {self.others[2]}",
            f"extensions::health_check::http::endpoint: {self.others[3]}",
            "service::telemetry::metrics::level: none",
            "processors::audit_event: {settle: 300ms, max_wait: 1s}",
            "processors::audit_event::defaults: "
            "{scope.organization_ref: org_shop, privacy.classification: internal, privacy.access_policy_ref: audit}",
        ]
        command = [BIN / "otelcol-spanseal", "--config", SDK.parent / "config/default.yaml"]
        self.process = subprocess.Popen([*command, *(f"--config=yaml:{one}" for one in settings)], cwd=self.folder)
        wait_until(self.listens)

    def listens(self):
        assert self.process.poll() is None, "the collector has ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(self.http.split(":")[1]))) == 0

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0

    def spanseal(self, *args):
        return subprocess.run([BIN / "spanseal", *args], cwd=self.folder, capture_output=True, text=True)

    def run(self, *command, input=None, **env):
        """Runs a program that sends here. JSON goes in and comes out."""
        if str(command[0]).endswith(".py"):
            command = (sys.executable, SDK / "tests/drivers" / command[0], *command[1:])
        done = subprocess.run(
            command,
            input=json.dumps(input),
            cwd=self.folder,
            env=self.env | env,
            stdout=subprocess.PIPE,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0
        return json.loads(done.stdout)

    def records(self):
        """Returns the latest record of each action."""
        lines = self.spanseal("find", "data/ledger", "--format", "json").stdout.splitlines()
        return [json.loads(line)["audit_event"] for line in lines]

    def expect(self, *summaries):
        """Returns the records by resource, once they are these and no others."""
        for _ in range(20):
            time.sleep(1.5)  # longer than max_wait, so that a stray span has its record too
            records = self.records()
            if (found := sorted(map(summary, records))) == sorted(summaries):
                break
        assert found == sorted(summaries), "\n".join(found)
        return {record["requested_action"]["resource"]["id"]: record for record in records}


def summary(record):
    """Puts all that could be wrong with a record into one line."""
    words = [record["requested_action"].get("resource", {}).get("id", "?"), record["event_type"].split(".")[-1]]
    for approval in [record.get("approval", {}), *record.get("other_approvals", [])]:
        words += [approval.get("decision"), approval.get("reviewer", {}).get("id")]
    for call in record["tool_calls"] + record.get("refused_calls", []):
        words += [call["status"], call.get("error_code"), call.get("attempts", 1) > 1 and f"x{call['attempts']}"]
    words += [f"!{finding['code']}" for finding in record.get("findings", [])]
    words += [f"-{field}" for field in record.get("missing", [])]
    return " ".join(filter(None, words))


@pytest.fixture
def collector(tmp_path):
    collector = Collector(tmp_path)
    collector.start()
    yield collector
    collector.stop()
    verified = collector.spanseal(
        "verify", "--keys", "data/keys/registry.json", "--anchors", "data/anchors", "data/ledger"
    )
    assert verified.returncode == 0, verified.stdout + verified.stderr
