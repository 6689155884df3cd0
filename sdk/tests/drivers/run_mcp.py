import asyncio
import socket

import httpx2
import mcp_refunds as recipe
import uvicorn
from common import job, provider, report
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings


class Tokens:
    async def verify_token(self, token):
        return AccessToken(token=token, client_id="app", scopes=[], subject="usr_4821")


async def ask_reviewer(request):
    return job["review"][request["arguments"]["order"]], "usr_cfo", ["finance"]


async def call_all(client):
    for order, amount in job["start"].items():
        # The span that a framework would put around its client's.
        tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "refund", "gen_ai.tool.call.id": "call_0"}
        with provider.get_tracer("framework").start_as_current_span("execute_tool refund", attributes=tool):
            await client.call_tool("refund", {"order": order, "amount": amount})
    assert (await client.call_tool("no_such_tool", {"order": "lost", "amount": 1})).is_error


async def main():
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    auth = AuthSettings(issuer_url=url, resource_server_url=None)
    app = recipe.build(ask_reviewer, token_verifier=Tokens(), auth=auth).streamable_http_app()
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", access_log=False))
    serving = asyncio.create_task(server.serve([listener]))
    async with (
        httpx2.AsyncClient(headers={"Authorization": "Bearer test"}) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client,
    ):
        await call_all(client)
    server.should_exit = True
    await serving
    report({})


asyncio.run(main())
