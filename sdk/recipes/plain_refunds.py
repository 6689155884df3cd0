"""A guarded function with no framework. Run it beside `make run`."""

import json

import shop
from refund_policy import audit, decide

from spanseal import Pending


@audit.guard(policy=decide, resource="{order}", amount="{amount}", currency="EUR")
def refund(order: str, amount: int) -> None:
    audit.receipt("bank", shop.pay_back(order, amount))


try:
    with audit.run(requester="usr_4821"):
        refund("ord_7", 900)
except Pending as pending:
    answer = audit.answer(pending.request, True, reviewer="usr_cfo", roles=["finance"])
    with audit.resume(answer):
        refund("ord_7", 900)

print(json.dumps(shop.refunded))
