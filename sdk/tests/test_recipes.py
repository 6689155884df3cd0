"""Each recipe on its real framework: one record for each call, with nothing missing."""

import difflib
import re

import pytest
from conftest import APPS, SDK

ORDERS = {"small": 40, "approved": 900, "rejected": 5000, "unanswered": 700}
REVIEW = {"approved": True, "rejected": False}
REFUNDED, BLOCKED = "small completed succeeded", "negative denied not_started blocked"
APPROVED = "approved completed approved usr_cfo succeeded"
REJECTED = "rejected denied rejected usr_cfo"
REFUSED = REJECTED + " not_started approval_rejected"


def pause_and_resume(collector, command, orders, *summaries, **env):
    """Starts the refunds in one process, and answers them in another after the collector has restarted."""
    first = collector.run(*command, input={"start": orders}, **env)
    assert first["refunded"] == {"small": 40}
    waiting = [f"{order} pending pending" for order in ("approved", "rejected", "unanswered")]
    collector.expect(REFUNDED, *waiting, *([BLOCKED] if "negative" in orders else []))
    collector.stop()
    collector.start()
    second = collector.run(*command, input={"paused": first["paused"], "review": REVIEW}, **env)
    assert second["refunded"] == {"approved": 900}
    records = collector.expect(REFUNDED, APPROVED, "unanswered pending pending", *summaries)
    approved = records["approved"]
    assert approved["actors"]["requester"]["id"] == "usr_4821"
    assert approved["requested_action"]["amount"] == {"value": "900", "currency": "EUR"}
    assert approved["tool_calls"][0]["downstream_effects"][0]["receipt_ref"].startswith("rf_")
    return records


def steps(record):
    return len(record["lineage"]["steps"])


@pytest.mark.parametrize("instrumentation", ["openinference", "traceloop", "none"])
def test_langgraph(collector, instrumentation):
    # With no instrumentation, the application's own settings would lose or cut every span.
    hostile = {
        "OTEL_TRACES_SAMPLER": "always_off",
        "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT": "5",
        "OTEL_ATTRIBUTE_COUNT_LIMIT": "3",
    }
    env = hostile if instrumentation == "none" else {}
    records = pause_and_resume(collector, ["run_langgraph.py", instrumentation], ORDERS, REFUSED, **env)
    call = records["approved"]["tool_calls"][0]
    assert (call["call_id"], call["confirmation"]) == ("call_0", "verified")
    assert records["approved"]["correlation"]["execution_id"] == "case_approved"
    # Request, decision, call and read-back, and the framework's span of the tool.
    assert steps(records["small"]) == 4 + (instrumentation != "none")


def test_langgraph_recipe_adds_ten_lines_at_most():
    before, after = (
        (SDK / path).read_text().replace(", interrupt", "").splitlines()
        for path in ("tests/langgraph_before.py", "recipes/langgraph_refunds.py")
    )
    added = [line for line in difflib.ndiff(before, after) if line.startswith("+") and line[1:].strip()]
    assert 0 < len(added) <= 10, "\n".join(added)


@pytest.mark.parametrize("instrumentation", ["openinference", "traceloop"])
def test_openai_agents(collector, instrumentation):
    command = ["run_openai_agents.py", instrumentation]
    records = pause_and_resume(collector, command, ORDERS | {"negative": -1}, REJECTED, BLOCKED)
    assert steps(records["small"]) == 4


def test_pydantic_ai(collector):
    records = pause_and_resume(collector, ["run_pydantic_ai.py"], ORDERS | {"negative": -1}, REFUSED, BLOCKED)
    assert steps(records["small"]) == 4


def test_mcp_middleware(collector):
    orders = {"small": 40, "approved": 900, "rejected": 5000, "negative": -1}
    done = collector.run("run_mcp.py", input={"start": orders, "review": REVIEW})
    assert done["refunded"] == {"small": 40, "approved": 900}
    records = collector.expect(REFUNDED, APPROVED, REFUSED, BLOCKED, "lost completed failed tool_error")
    assert records["small"]["actors"]["requester"]["id"] == "usr_4821"


def test_vercel(collector):
    command = ["node", APPS / "app/run-vercel.js"]
    records = pause_and_resume(collector, command, ORDERS | {"negative": -1}, REFUSED, BLOCKED)
    assert records["approved"]["tool_calls"][0]["confirmation"] == "verified"
    assert steps(records["small"]) == 5


def test_go_example(collector):
    assert collector.run(APPS / "go/app") == {"small": 40, "approved": 900}
    records = collector.expect(REFUNDED, APPROVED, REFUSED)
    assert records["approved"]["tool_calls"][0]["confirmation"] == "verified"


def test_how_calls_end(collector):
    collector.run("run_endings.py", input={})
    collector.expect(
        "raised completed failed KeyError",
        "returned_error completed failed declined",
        "wrapped_timeout completed unknown RuntimeError",
        "raised_after_receipt completed unknown KeyError",
        "other_state completed succeeded !state_mismatch",
        "cancelled completed unknown asyncio.exceptions.CancelledError",
    )
    assert not [path for path in collector.folder.rglob("*") if path.is_file() and b"CANARY" in path.read_bytes()]


@pytest.mark.parametrize("command", [["run_secrets.py"], ["node", APPS / "app/run-secrets.js"], [APPS / "go/secrets"]])
def test_no_secret_of_the_arguments_is_kept(collector, command):
    collector.run(*command, input={})
    record = collector.expect("ord_7 completed approved usr_cfo succeeded")["ord_7"]
    assert not [path for path in collector.folder.rglob("*") if path.is_file() and b"CANARY" in path.read_bytes()]
    assert "CANARY" not in str(record)
    parameters = record["requested_action"]["parameters"]
    assert parameters.pop("payee") == "cus_5"
    for kept in (*parameters.values(), record["tool_calls"][0]["downstream_effects"][0]["receipt_ref"]):
        assert kept.startswith("[masked:")
    assert "who" in parameters


def test_plain_function(collector):
    assert collector.run(SDK / "recipes/plain_refunds.py") == {"ord_7": 900}
    collector.expect("ord_7 completed approved usr_cfo succeeded")


def test_the_manuals_code_comes_from_the_recipes():
    sources = [*SDK.glob("recipes/*.py"), *SDK.glob("typescript/recipes/*.ts"), SDK / "go/example/main.go"]
    tested = {line.strip() for source in sources for line in source.read_text().splitlines()}
    for page in (SDK.parent / "docs/start/libraries.md", SDK / "python/README.md"):
        for block in re.findall(r"^```(?:python|ts|go)\n(.*?)^```", page.read_text(), re.S | re.M):
            assert {line.strip() for line in block.splitlines()} - tested == set(), page
