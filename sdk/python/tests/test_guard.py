import asyncio
import contextlib
import dataclasses
import json
import os
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from opentelemetry.sdk.trace import TracerProvider

from spanseal import NotRecorded, Pending, Policy, Refused, attr

RULES = Policy("p", "1", "ab" * 32)
CFO = {"reviewer": "cfo", "roles": ["finance"]}


def allow(call):
    return RULES.allow()


def needs_approval(call):
    return RULES.require_approval(role="finance")


@pytest.fixture(params=["sync", "async"])
def guard(request):
    """Guards a tool that notes its calls in `.ran`, as a sync or an async function."""

    def guard(audit, name="pay", **options):
        def pay(amount):
            ran.append(amount)

        async def pay_async(amount):
            pay(amount)

        def call(amount):
            return guarded(amount) if request.param == "sync" else asyncio.run(guarded(amount))

        call.ran = ran = []
        guarded = audit.guard(name, **{"policy": allow} | options)(pay if request.param == "sync" else pay_async)
        return call

    return guard


def request_of(pay, amount):
    with pytest.raises(Pending) as pending:
        pay(amount)
    return json.loads(json.dumps(pending.value.request))


def test_nothing_runs_without_an_acknowledgement_and_the_buffer_is_bounded(collector, guard):
    audit = collector.audit(timeout=0.05, max_buffer=10_000)
    careful, hasty = guard(audit), guard(audit, wait=False)
    collector.up.clear()
    with pytest.raises(NotRecorded, match="did not acknowledge"):
        careful(1)
    hasty(2)
    with pytest.raises(NotRecorded, match="buffer is full"):
        hasty(3)
    assert (careful.ran, hasty.ran) == ([], [2])
    collector.up.set()
    for _ in range(1000):
        with contextlib.suppress(NotRecorded):
            audit.flush()
            break
    assert sorted(collector.values()) == ["not_started", "succeeded"]


def test_a_span_that_is_never_taken_holds_back_no_other(collector, audit, guard):
    guard(audit, "poison")(1)
    pay = guard(audit)
    for amount in range(5):
        pay(amount)
    assert len(pay.ran) == 5
    collector.export = lambda spans, export=collector.export: export([])  # lets the process end at once


@pytest.mark.parametrize(
    ("policy", "error"),
    [(lambda call: RULES.block(), Refused), (lambda call: 1 / 0, ZeroDivisionError), (lambda call: True, TypeError)],
)
def test_a_policy_that_does_not_allow_stops_the_call(collector, audit, guard, policy, error):
    pay = guard(audit, policy=policy)
    with pytest.raises(error):
        pay(1)
    assert (pay.ran, collector.values()) == ([], ["not_started"])


def test_an_answer_serves_one_call_with_the_approved_arguments(collector, audit, guard):
    pay = guard(audit, policy=needs_approval)
    answer = audit.answer(request_of(pay, 900), True, **CFO)
    with audit.resume(answer) as run:
        request_of(pay, 9000)
        pay(900)
        request_of(pay, 900)
    assert pay.ran == [900]
    assert [request["arguments"] for request in run.requests] == [{"amount": 9000}, {"amount": 900}]


def test_ask_gets_an_answer_while_the_call_waits(audit, guard):
    pay = guard(audit, policy=needs_approval, ask=lambda r: audit.answer(r, r["arguments"]["amount"] < 1000, **CFO))
    pay(900)
    with pytest.raises(Refused, match="rejected"):
        pay(9000)
    old = audit.answer(request_of(guard(audit, policy=needs_approval), 900), True, **CFO)
    with pytest.raises(Refused, match="another call"):
        guard(audit, policy=needs_approval, ask=lambda _: old)(900)
    assert pay.ran == [900]


@pytest.mark.parametrize("junk", [None, False, True])
def test_ask_must_return_an_answer(audit, guard, junk):
    pay = guard(audit, policy=needs_approval, ask=lambda _: junk)
    with pytest.raises(TypeError, match="needs what"):
        pay(900)
    assert not pay.ran


def test_an_answer_needs_a_boolean_and_the_role(collector, audit, guard):
    request = request_of(guard(audit, policy=needs_approval), 900)
    with pytest.raises(TypeError):
        audit.answer(request, "false", **CFO)
    with pytest.raises(PermissionError):
        audit.answer(request, True, reviewer="intern", roles="finance_intern")
    assert collector.values(attr.APPROVAL_DECISION) == ["pending"]


def test_values_are_sent_as_they_were_at_the_start(collector, audit):
    @dataclasses.dataclass
    class Payee:
        account: str

    class Bank:
        @audit.guard(policy=allow, omit=["db"], amount="{amount}", resource="{payee.account}", currency="{currency}")
        def pay(self, db, payee, amount, tags, currency=None, **more):
            payee.account = "changed"
            return {(1, 2): "no JSON has such a key"}

    Bank().pay(object(), Payee("a\ud800"), Decimal("12345678901234567890.10"), {"y", "x"}, note=2**70)
    assert json.loads(*collector.values(attr.TOOL_CALL_ARGUMENTS)) == {
        "payee": {"account": "a\ud800"},
        "amount": "12345678901234567890.10",
        "tags": ["x", "y"],
        "currency": None,
        "note": 2**70,
    }
    assert json.loads(*collector.values(attr.TOOL_CALL_ARGUMENTS_DERIVED))["values"] == {
        attr.REQUESTED_ACTION_AMOUNT_VALUE: "12345678901234567890.10",
        attr.REQUESTED_ACTION_RESOURCE_ID: "a\\ud800",
    }
    assert collector.values(attr.TOOL_CALL_RESULT) == []
    assert collector.values() == ["succeeded"]


def test_a_collector_that_knows_no_derived_values_gets_none_to_keep(collector, audit):
    audit.guard(policy=allow, resource="{pin}", parameters={"who": "{pin}"})(lambda pin: None)("CANARY")
    audit.flush()
    holders = {name for span in collector.spans for name, value in span.attributes.items() if "CANARY" in str(value)}
    payloads = {attr.POLICY_INPUTS, attr.POLICY_ARGUMENTS, attr.TOOL_CALL_ARGUMENTS}
    assert holders == payloads | {attr.TOOL_CALL_ARGUMENTS_DERIVED}


def test_oversized_arguments_are_refused_before_the_call(audit, guard):
    pay = guard(audit)
    with pytest.raises(ValueError, match="over 8 MiB"):
        pay("x" * (8 << 20))
    assert not pay.ran


def test_mistakes_show_at_start_up(audit):
    async def remote(call): ...
    def pay(order): ...
    def stream():
        yield

    for options, function, message in [
        ({"resource": "{ordre}"}, pay, "no parameter ordre"),
        ({"resourse": "{order}"}, pay, "no option resourse"),
        ({"policy": RULES}, pay, "needs policy="),
        ({"policy": remote}, pay, "must be async"),
        ({}, stream, "generator"),
    ]:
        with pytest.raises(TypeError, match=message):
            audit.guard(**{"policy": allow} | options)(function)


def test_a_disabled_sdk_stops_the_call(monkeypatch, audit, guard):
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    pay = guard(audit)
    with pytest.raises(NotRecorded, match="OTEL_SDK_DISABLED"):
        pay(1)
    assert not pay.ran


@pytest.mark.parametrize(("tool", "tags"), [("pay", 4), ("close_ticket", 0)])
def test_only_the_tools_own_span_is_joined_and_gets_no_content(audit, guard, tool, tags):
    with TracerProvider().get_tracer("framework").start_as_current_span("x", attributes={"tool.name": tool}) as span:
        guard(audit)(900)
    assert [*span.attributes][1:] == [attr.EXECUTION_ID, attr.DECISION_ID, attr.CALL_ID, attr.TOOL_CALL_STATUS][:tags]


def test_parallel_calls_are_each_sent_once(collector, audit, guard):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(guard(audit), range(200)))
    assert len(set(collector.values(attr.DECISION_ID))) == len(collector.values()) == 200


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_sends_its_own_spans(audit, guard):
    pay = guard(audit)
    pay(1)
    audit.flush()
    if not (child := os.fork()):
        with contextlib.suppress(NotRecorded):
            pay(2)
        os._exit(len(pay.ran))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2
