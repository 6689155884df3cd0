"""A guard whose templates read secrets under harmless names."""

import dataclasses

from common import report
from refund_policy import audit, decide


@dataclasses.dataclass
class Bank:
    passphrase: str


@audit.guard(
    policy=decide,
    ask=lambda request: audit.answer(request, True, reviewer="usr_cfo", roles=["finance"]),
    omit=["bank"],
    resource="{order}",
    parameters={
        "payee": "{payee[id]}",
        "who": "{payee[password]}",
        "cut": "as {payee[password]!r:.8}",
        "omitted": "{bank.passphrase:>{amount}}",
        "deeper": "{credentials[0][erp]}",
        "random": "at {key!r}",
    },
)
def refund(order, amount, payee, bank, credentials, key):
    audit.receipt("bank", payee["password"])


with audit.run(requester="usr_4821"):
    payee = {"id": "cus_5", "password": "CANARY one"}
    refund("ord_7", 900, payee, Bank("CANARY two"), [{"erp": "CANARY three"}], "CANARYq8Zr2LmX0vT7bN4kW9sD")
report({})
