"""The set-up that the other recipes share."""

from hashlib import sha256

import shop

from spanseal import Audit, Call, Decision, Policy

audit = Audit("support", version="1.4.0", owner="head_of_support", purpose="support", data_boundary="eu")
rules = Policy("refunds", version="3", digest=sha256(shop.RULES).hexdigest())


def decide(call: Call) -> Decision:
    amount = call.arguments.get("amount")
    if not isinstance(amount, int) or amount <= 0:
        return rules.block("bad_amount")
    if amount > shop.LIMIT:
        return rules.require_approval("large_refund", role="finance")
    return rules.allow("small_refund")
