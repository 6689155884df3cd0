#!/usr/bin/env python3
"""Runs real agent frameworks against a scripted model, and saves their telemetry with what really happened."""

import argparse
import fnmatch
import ipaddress
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

HERE = Path(__file__).resolve().parent
LOOPBACK_ONLY = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
Truth = dict[str, list[dict[str, object]]]


@dataclass
class Setup:
    """A table of setups.toml."""

    name: str
    program: str
    requirements: str
    # The profile of spring/pom.xml, for a program that needs its libraries.
    maven_profile: str = ""
    # The folder of a Go module, whose command the program finds beside its Python.
    go_module: str = ""
    env: dict[str, str] = field(default_factory=dict)
    # The further variables for each state of content capture. A state that is left out is not run.
    content: dict[str, dict[str, str]] = field(default_factory=lambda: {"on": {}, "off": {}})
    not_shown: list[str] = field(default_factory=list)
    not_sent: list[str] = field(default_factory=list)


def install(setup: Setup, venvs: Path) -> Path:
    venv = venvs / setup.requirements
    python = venv / "bin/python"
    if not python.exists():
        subprocess.run(["uv", "venv", "-q", "--python", "3.12", venv], check=True)
    pins = HERE / "requirements" / f"{setup.requirements}.txt"
    subprocess.run(["uv", "pip", "sync", "-q", "--python", python, pins], check=True)
    if profile := setup.maven_profile:
        jars = venv / f"spring-{profile}"
        shutil.rmtree(jars, ignore_errors=True)
        goal = ["dependency:copy-dependencies", f"-P{profile}", f"-DoutputDirectory={jars}"]
        subprocess.run(["mvn", "-q", "-B", "-f", HERE / "spring/pom.xml", *goal], check=True)
    if setup.go_module:
        subprocess.run(["go", "build", "-C", HERE / setup.go_module, "-o", venv / "bin", "."], check=True)
    return python


def capture(setup: Setup, python: Path, out: Path, endpoint: str) -> None:
    """Replaces the set-up's folder, but only if every scenario did what it is about."""
    truth: Truth = {}
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as fresh:
        for content, switches in setup.content.items():
            # The caller's variables stay out: they may hold real keys, proxies and endpoints.
            env = {
                "PATH": os.defpath + ":/usr/sbin:/sbin",
                "HOME": home,
                "PYTHONPATH": str(HERE),
                "OPENAI_API_KEY": "scripted",
                "OTEL_SERVICE_NAME": setup.name,
                "OTEL_RESOURCE_ATTRIBUTES": "service.version=1.0.0,deployment.environment.name=test",
                "CAPTURE_CONTENT": content,
                "CAPTURE_MAVEN_PROFILE": setup.maven_profile,
                "CAPTURE_OUT": fresh,
                "CAPTURE_ENDPOINT": endpoint,
            }
            command = [*([] if endpoint else LOOPBACK_ONLY), str(python), "-m", f"programs.{setup.program}"]
            subprocess.run(command, env=env | setup.env | switches, cwd=home, check=True, timeout=900)
            truth |= json.loads(Path(fresh, "truth.json").read_text())
        write_truth(setup, truth, Path(fresh))
        shutil.rmtree(out / setup.name, ignore_errors=True)
        shutil.copytree(fresh, out / setup.name)
        (out / setup.name).chmod(0o755)


def write_truth(setup: Setup, truth: Truth, folder: Path) -> None:
    for call in matching(truth, setup.not_shown):
        if call["end"] != "succeeded":
            call["not_shown"] = True
    for call in matching(truth, setup.not_sent):
        if call["end"] != "never_ran":
            call["not_sent"] = True
    lines = (f"  {json.dumps(name)}: {json.dumps(calls)}" for name, calls in sorted(truth.items()))
    (folder / "truth.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def matching(truth: Truth, patterns: list[str]) -> Iterator[dict[str, object]]:
    for pattern in patterns:
        if not (names := fnmatch.filter(truth, f"*/{pattern}")):
            raise ValueError(f"setups.toml: no scenario matches {pattern}")
        for name in names:
            yield from truth[name]


def loopback(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme != "http" or not (
        parts.hostname == "localhost" or ipaddress.ip_address(parts.hostname or "").is_loopback
    ):
        raise ValueError(url)
    return url.rstrip("/")


def main() -> None:
    setups = {name: Setup(name, **table) for name, table in tomllib.loads((HERE / "setups.toml").read_text()).items()}
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="all by default: " + ", ".join(setups))
    parser.add_argument("--out", type=Path, help="the folder for captures and truth (default: testdata/captures)")
    parser.add_argument(
        "--endpoint", type=loopback, help="also send to this OTLP/HTTP address, as http://127.0.0.1:4318"
    )
    parser.add_argument(
        "--venvs", type=Path, default=cache / "spanseal-agents", help="the folder for Python environments"
    )
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in setups]:
        parser.error(f"no such set-up: {', '.join(unknown)}")
    if args.endpoint and not args.out:
        parser.error("--endpoint needs --out, so that a live run leaves the committed captures alone")

    failed = []
    for name in args.names or setups:
        print(name, flush=True)
        try:
            python = install(setups[name], args.venvs.resolve())
            capture(setups[name], python, args.out or HERE.parents[1] / "testdata/captures", args.endpoint or "")
        except (subprocess.SubprocessError, FileNotFoundError) as error:
            failed.append(f"{name}: {error}")
    sys.exit("\n".join(failed) or None)


if __name__ == "__main__":
    main()
