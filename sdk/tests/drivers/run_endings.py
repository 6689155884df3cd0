"""Calls that end badly, through the plain guard. It never flushes, so the last spans leave at exit."""

import asyncio
import contextlib

from common import report
from refund_policy import audit, decide


class ReadTimeout(Exception):
    """Like an HTTP client's, it is no TimeoutError."""


@audit.guard(policy=decide, resource="{ending}")
async def refund(ending, amount=1, key="sk-CANARY-0000000000000000"):
    match ending:
        case "raised":
            raise KeyError(key)
        case "returned_error":
            audit.action.fail("declined")
        case "wrapped_timeout":
            raise RuntimeError from ReadTimeout()
        case "raised_after_receipt":
            audit.receipt("bank", 7)
            raise KeyError
        case "cancelled":
            started.set()
            await asyncio.Event().wait()
        case "other_state":
            audit.read_back(expected=1, observed=2)


async def main():
    with audit.run(requester="usr_4821"):
        for ending in ["raised", "returned_error", "wrapped_timeout", "raised_after_receipt", "other_state"]:
            with contextlib.suppress(KeyError, RuntimeError):
                await refund(ending)
        task = asyncio.create_task(refund("cancelled"))
        await started.wait()
        task.cancel()


started = asyncio.Event()
asyncio.run(main())
report({})
