"""Spring AI on Spring Boot. One JVM runs spring/Agent.java for all scenarios."""

import os
import subprocess
import sys
from pathlib import Path
from typing import cast

from harness.run import BASIC, CONTENT, SETUP, Suite, main, server
from harness.scenario import Outcome, Scenario

SOURCE = Path(__file__).parents[1] / "spring/Agent.java"
CLASSPATH = f"{sys.prefix}/spring-{os.environ['CAPTURE_MAVEN_PROFILE']}/*:."
PROPERTIES = {
    "spring.application.name": SETUP,
    "spring.main.web-application-type": "none",
    "spring.main.banner-mode": "off",
    "logging.level.root": "off",
    "spring.ai.openai.api-key": "scripted",
    "spring.ai.openai.base-url": server.url,
    "spring.ai.tools.observations.include-content": str(CONTENT),
    "management.tracing.sampling.probability": "1",
    "management.otlp.metrics.export.enabled": "false",
    # Spring Boot 3 and 4 name the endpoint differently.
    "management.otlp.tracing.endpoint": server.url + "/v1/traces",
    "management.opentelemetry.tracing.export.otlp.endpoint": server.url + "/v1/traces",
}


async def run(scenario: Scenario) -> None:
    assert jvm.stdin and jvm.stdout
    for call in scenario.calls:
        call.agents = ()  # A chat client has no name.
    print(scenario.session, file=jvm.stdin, flush=True)
    error = None
    for line in jvm.stdout:
        match line.split():
            case ["ran", "researcher", _, outcome]:
                scenario.calls[0].outcome = cast(Outcome, outcome)
            case ["ran", tool, invoice, outcome]:
                scenario.start(tool, invoice).outcome = cast(Outcome, outcome)
            case ["error", name]:
                error = RuntimeError(name)
            case ["done"]:
                break
    if error:
        raise error


subprocess.run(["javac", "-parameters", "-proc:none", "-cp", CLASSPATH, "-d", ".", SOURCE], check=True)
arguments = [f"--{name}={value}" for name, value in PROPERTIES.items()]
command = ["java", "-XX:TieredStopAtLevel=1", "-cp", CLASSPATH, "example.Agent", *arguments]
with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as jvm:
    main(lambda: None, Suite(run, [*BASIC, "timeout", "subagent"], raises=["unknown_tool"]))
