import asyncio

import mcp_refunds as recipe
from common import job, report
from mcp import Client
from mcp.server.auth.middleware.auth_context import auth_context_var
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken


async def ask_reviewer(request):
    return job["review"][request["arguments"]["order"]], "usr_cfo", ["finance"]


async def main():
    # What the SDK's HTTP layer sets once it has verified a token.
    auth_context_var.set(AuthenticatedUser(AccessToken(token="t", client_id="app", scopes=[], subject="usr_4821")))
    async with Client(recipe.build(ask_reviewer)) as client:
        for order, amount in job["start"].items():
            await client.call_tool("refund", {"order": order, "amount": amount})
        assert (await client.call_tool("no_such_tool", {"order": "lost", "amount": 1})).is_error
    report({})


asyncio.run(main())
