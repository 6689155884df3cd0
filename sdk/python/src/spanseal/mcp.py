"""Guards every tool of a server that is built on the MCP SDK."""

from collections.abc import Callable, Mapping
from typing import Any, Unpack

from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.context import CallNext, HandlerResult, ServerMiddleware, ServerRequestContext
from mcp_types import CallToolResult, TextContent

from spanseal import Audit, NotRecorded, Options, Pending, Refused
from spanseal._guard import Origin

Context = ServerRequestContext[Any, Any]


def _authenticated(_: Context) -> str | None:
    token = get_access_token()
    return (token.subject or token.client_id) if token else None


def middleware(
    audit: Audit, requester: Callable[[Context], str | None] = _authenticated, **options: Unpack[Options]
) -> ServerMiddleware[Any]:
    """Goes in `MCPServer(middleware=[...])`. A server cannot pause a call, so give `ask` if one may need approval."""
    guard = audit._guard(options)

    async def guarded(ctx: Context, call_next: CallNext) -> HandlerResult:
        params = ctx.params or {}
        tool, arguments = params.get("name"), params.get("arguments") or {}
        if ctx.method != "tools/call" or not isinstance(tool, str) or not isinstance(arguments, Mapping):
            return await call_next(ctx)  # which refuses a malformed call
        try:
            attempt = guard.begin(Origin(tool, requester=requester(ctx)), arguments)
            await guard.authorize_async(attempt)
        except (Refused, Pending, NotRecorded) as stopped:
            return CallToolResult(content=[TextContent(text=str(stopped))], is_error=True)
        with attempt.steps.running(()):
            result = await call_next(ctx)
            sent = result if isinstance(result, dict) else result.model_dump(by_alias=True) if result else {}
            if sent.get("resultType", "complete") != "complete":  # it asks for input, or goes on as a task
                attempt.steps.leave_open(sent["resultType"])
            attempt.steps.returned(result)
            return result

    return guarded
