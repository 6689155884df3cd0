// Guards the tools of Vercel's AI SDK, and asks for approval by its tool approvals.

import type { InferToolInput, ToolModelMessage, ToolSet } from "ai";

import type { Audit } from "./audit.js";
import { currentRun, type Options, type Run } from "./guard.js";
import type { Answer, Decision, Request } from "./policy.js";
import { encode } from "./values.js";

type Approval = (input: unknown, options: { toolCallId: string }) => Promise<"user-approval" | "not-applicable">;

/** What the SDK's approval step leaves for later, in one run. */
interface Judged {
  /** By call id and arguments. */
  decisions: Map<string, Decision>;
  /** By call id. Each sends its request, once the SDK has given that an id. */
  paused: Map<string, (approvalId: string) => Promise<Request>>;
}

const judged = new WeakMap<Run, Judged>();

function judgedIn(run: Run | undefined): Judged {
  if (!run) throw new Error("run the agent inside audit.run() or audit.resume()");
  const found = judged.get(run) ?? { decisions: new Map(), paused: new Map() };
  judged.set(run, found);
  return found;
}

/** Returns `tools` and `toolApproval`, to spread into the settings of `generateText`, `streamText` or an agent. */
export function guard<T extends ToolSet>(
  audit: Audit,
  tools: T,
  options: { [Name in keyof T]?: Options<InferToolInput<T[Name]>> },
): { tools: T; toolApproval: { [Name in keyof T]?: Approval } } {
  const guarded: ToolSet = { ...tools };
  const toolApproval: Record<string, Approval> = {};
  for (const [name, settings] of Object.entries(options) as [string, Options<unknown>][]) {
    const execute = tools[name]?.execute;
    if (!execute) throw new TypeError(`there is no tool ${name} with an execute function`);
    const guard = audit.newGuard(name, settings, execute);

    toolApproval[name] = async (input, { toolCallId }) => {
      const run = currentRun.getStore();
      const { decisions, paused } = judgedIn(run);
      if (settings.ask || run?.answers.some(({ request }) => request.call_id === toolCallId)) return "not-applicable";
      const call = guard.call(input);
      const decision = await settings.policy(call);
      if (decision.verdict !== "require_approval") {
        decisions.set(encode([toolCallId, name, input]), decision);
        return "not-applicable";
      }
      const steps = guard.begin(call, toolCallId);
      steps.request();
      const request = steps.decide(decision) as Request;
      paused.set(toolCallId, async (approvalId) => {
        request.request_id = approvalId;
        steps.ask(request);
        await guard.wait(steps);
        return request;
      });
      return "user-approval";
    };

    const run: typeof execute = (input, context) => {
      const [{ decisions }, key] = [judgedIn(currentRun.getStore()), encode([context.toolCallId, name, input])];
      const origin = { callId: context.toolCallId, decision: decisions.get(key), signal: context.abortSignal };
      decisions.delete(key);
      return guard.run(input, origin, () => execute(input, context));
    };
    guarded[name] = { ...tools[name], execute: run } as ToolSet[string];
  }
  return { tools: guarded as T, toolApproval };
}

/** Records and returns the requests for approval in a result's `content`. */
export function requests(run: Run, content: readonly { type: string; approvalId?: string; toolCall?: { toolCallId: string } }[]): Promise<Request[]> {
  const { paused } = judgedIn(run);
  return Promise.all(
    content.flatMap(({ type, approvalId, toolCall }) => {
      const ask = type === "tool-approval-request" && toolCall && paused.get(toolCall.toolCallId);
      return ask && approvalId ? [ask(approvalId)] : [];
    }),
  );
}

/** Returns the message that gives the answers to the SDK, for a run inside `audit.resume(answers)`. */
export function message(answers: Answer[]): ToolModelMessage {
  return { role: "tool", content: answers.map(({ approved, request }) => ({ type: "tool-approval-response", approvalId: request.request_id, approved })) };
}
