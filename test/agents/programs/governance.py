"""Microsoft's agent-governance-toolkit, asked from the middleware of Microsoft Agent Framework.

The toolkit makes no span by itself: its caller wraps each step and reports the result, as here.
The spans name no call, unless the caller adds its id, as the tagged scenarios do.
"""

import functools
from collections.abc import Awaitable, Callable

from agent_framework import Agent, FunctionInvocationContext, function_middleware, tool
from agent_framework.observability import enable_instrumentation
from agent_framework.openai import OpenAIChatClient
from agentmesh.governance import PolicyEngine, enable_otel, trace_approval, trace_policy_evaluation
from agentmesh.governance.approval import ApprovalDecision, ApprovalRequest, CallbackApproval
from opentelemetry import trace

from harness.run import APPROVALS, Suite, main, tracer_provider
from harness.scenario import AGENT, APPROVER, INSTRUCTIONS, PROMPT, Scenario
from harness.tools import BLOCKED, Tools

POLICY = """
apiVersion: governance.toolkit/v1
name: invoice-policy
agents: ["*"]
default_action: allow
rules:
  - {name: no-destructive-tools, condition: "action.type == 'drop_database'", action: deny}
  - {name: payments-need-approval, condition: "action.type == 'pay_invoice'", action: require_approval}
"""


def permitted(scenario: Scenario, name: str, tags: dict[str, str]) -> bool:
    def review(request: ApprovalRequest) -> ApprovalDecision:
        if (answer := scenario.ask_human()) is None:
            raise TimeoutError("nobody answered")
        return ApprovalDecision(approved=answer, approver=APPROVER)

    with trace_policy_evaluation(agent_id=AGENT) as span:
        trace.get_current_span().set_attributes(tags)
        decision = engine.evaluate(AGENT, {"action": {"type": name}})
        span.update(
            action=decision.action,
            rule=decision.matched_rule,
            allowed=decision.allowed,
            policy_name=decision.policy_name,
        )
    if decision.action != "require_approval":
        if not decision.allowed:
            scenario.blocks(name)
        return bool(decision.allowed)
    with trace_approval(agent_id=AGENT, rule_name=decision.matched_rule) as span:
        trace.get_current_span().set_attributes(tags)
        approval = CallbackApproval(review).request_approval(
            ApprovalRequest(name, decision.matched_rule, decision.policy_name, AGENT)
        )
        span.update(outcome="approved" if approval.approved else "rejected", approver=approval.approver)
    return bool(approval.approved)


async def run(scenario: Scenario, tagged: bool) -> None:
    @function_middleware
    async def govern(context: FunctionInvocationContext, call_next: Callable[[], Awaitable[None]]) -> None:
        if permitted(scenario, context.function.name, {"call_id": context.metadata["call_id"]} if tagged else {}):
            await call_next()
        else:
            context.result = BLOCKED

    tools = [tool(body) for body in Tools(scenario).wanted()]
    await Agent(OpenAIChatClient(model="gpt-4o"), INSTRUCTIONS, name=AGENT, tools=tools, middleware=[govern]).run(
        PROMPT
    )


provider = tracer_provider()
enable_otel()
enable_instrumentation(enable_sensitive_data=True)
engine = PolicyEngine()
engine.load_yaml(POLICY)
SCENARIOS = ["success", "failure", "parallel", *APPROVALS, "policy_denied"]
main(
    provider.force_flush,
    Suite(functools.partial(run, tagged=False), SCENARIOS),
    Suite(functools.partial(run, tagged=True), SCENARIOS, prefix="tagged_"),
)
