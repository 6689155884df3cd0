import { AsyncLocalStorage } from "node:async_hooks";
import { isDeepStrictEqual } from "node:util";

import { type Attributes, context, type Span, SpanStatusCode, trace } from "@opentelemetry/api";
import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";

import * as attr from "./attr.js";
import { Pending, Refused } from "./errors.js";
import type { Answer, Call, Decision, Request } from "./policy.js";
import type { Sender } from "./sender.js";
import { encode, evidence, MAX_TEXT } from "./values.js";

/** One call of a guarded tool. `Audit.action` returns the one that is running. */
export interface Action {
  /** Records the id under which another system knows the change. Call it once for each change. */
  receipt(system: string, ref: string): void;
  /** Records a look at the target, during the call or later. If the two are equal, the call is verified. */
  readBack(expected: unknown, observed: unknown): void;
  /** Records that the call failed, for a tool that returns its error and does not throw it. */
  fail(code: string): void;
  /** Adds attributes to the call's span. `attr` has their names. */
  set(attributes: Attributes): void;
}

/** Spans start on whole milliseconds. Without this margin, a quick call could lie beside its framework's span, as a second attempt. */
const CLOCK_STEP = 1;

export const currentAction = new AsyncLocalStorage<Action>();

/** Returns the attributes that name an action. */
export function idsOf(attributes: Attributes): Attributes {
  return Object.fromEntries([attr.EXECUTION_ID, attr.DECISION_ID, attr.SCOPE_ORGANIZATION_REF].map((name) => [name, attributes[name]]));
}

export function approvalAttributes(request: Request, decision: string): Attributes {
  return {
    ...request.attributes,
    [attr.REQUEST_ID]: request.request_id,
    [attr.TOOL_CALL_TOOL]: request.tool,
    [attr.APPROVAL_DECISION]: decision,
    [attr.APPROVAL_ARGUMENTS]: encode(request.arguments),
    [attr.APPROVAL_REQUIRED_ROLE]: request.required_role,
    [attr.APPROVAL_REQUESTED_AT]: request.requested_at,
  };
}

/** Has a method for each step that a guard takes. */
export class Steps<A> implements Action {
  readonly acks: Promise<void>[] = [];
  private readonly parent = context.active();
  private readonly toolSpan?: Span;
  private readonly arguments: string;
  private readonly ids: Attributes;
  private span?: Span;
  private errorCode?: string;
  private hasReceipt = false;

  constructor(private readonly sender: Sender, readonly call: Call<A>, private readonly callId: string, private readonly described: Attributes) {
    this.arguments = encode(call.arguments); // now, as the tool may change them
    if (this.arguments.length > MAX_TEXT) throw new RangeError(`the arguments of ${call.tool} are over ${MAX_TEXT >> 20} MiB as JSON`);
    this.ids = { ...idsOf(described), [attr.CALL_ID]: callId };
    const active = trace.getSpan(this.parent) as (Span & Partial<ReadableSpan>) | undefined;
    const shown = active?.attributes ?? {};
    if ((shown["gen_ai.tool.name"] ?? shown["ai.toolCall.name"]) === call.tool && !shown[attr.DECISION_ID]) this.toolSpan = active;
  }

  receipt(system: string, ref: string): void {
    this.hasReceipt = true;
    this.span?.addEvent("effect", { [attr.TOOL_CALL_EFFECT_SYSTEM]: system, [attr.TOOL_CALL_EFFECT_RECEIPT_REF]: ref });
  }

  readBack(expected: unknown, observed: unknown): void {
    this.send("read back", { ...this.ids, [attr.TOOL_CALL_READ_BACK_EXPECTED]: evidence(expected), [attr.TOOL_CALL_READ_BACK_OBSERVED]: evidence(observed) });
  }

  fail(code: string): void {
    this.errorCode = code;
  }

  set(attributes: Attributes): void {
    this.span?.setAttributes(attributes);
  }

  request(): void {
    this.send("request", { ...this.described, ...this.ids });
  }

  /** Returns the request for approval, if one is needed. */
  decide({ policy, verdict, rules, reason, role }: Decision): Request | undefined {
    // With the call's id beside the tool's name, this would report a call.
    this.send("decide", {
      ...idsOf(this.ids),
      [attr.TOOL_CALL_TOOL]: this.call.tool,
      [attr.POLICY_POLICY_ID]: policy.id,
      [attr.POLICY_POLICY_VERSION]: policy.version,
      [attr.POLICY_POLICY_DIGEST]: policy.digest.replace(/^(sha256:)?/, "sha256:"),
      [attr.POLICY_DECISION]: verdict,
      [attr.POLICY_INPUTS]: encode(this.call),
      [attr.POLICY_ARGUMENTS]: this.arguments,
      [attr.POLICY_MATCHED_RULE_IDS]: rules ?? [],
      [attr.POLICY_REASON_CODES]: reason ? [reason] : [],
    });
    if (verdict === "allow" || verdict === "warn") return undefined;
    if (verdict !== "require_approval") this.refuse("blocked", `policy ${policy.id} blocks it`);
    return {
      request_id: String(this.ids[attr.DECISION_ID]),
      call_id: this.callId,
      tool: this.call.tool,
      arguments: plainArguments(this.call),
      required_role: role ?? "",
      requested_at: new Date().toISOString(),
      attributes: this.described,
    };
  }

  ask(request: Request): void {
    this.send("ask for approval of", approvalAttributes(request, "pending"));
  }

  pause(request: Request): never {
    this.tag({ [attr.REQUEST_ID]: request.request_id, [attr.APPROVAL_DECISION]: "pending", [attr.TOOL_CALL_STATUS]: "not_started" });
    throw new Pending(request);
  }

  accept({ approved, request }: Answer): void {
    if (approved !== true) this.refuse("approval_rejected", "the reviewer rejected it");
    const asked = [this.ids[attr.DECISION_ID], this.call.tool, plainArguments(this.call)];
    if (!isDeepStrictEqual([request.attributes[attr.DECISION_ID], request.tool, request.arguments], asked)) {
      this.refuse("approval_mismatch", "the approval is for another call");
    }
  }

  /** Reports a call that never started, whatever stopped it. */
  async authorizing<T>(steps: () => Promise<T>): Promise<T> {
    try {
      return await steps();
    } catch (error) {
      if (!(error instanceof Pending)) this.end(this.start(), "not_started", typesOf(error)[0]);
      throw error;
    }
  }

  async run<R>(body: () => R | PromiseLike<R>, signal?: AbortSignal): Promise<R> {
    const span = this.start();
    try {
      const result = await currentAction.run(this, body);
      if ((result as { isError?: unknown } | undefined)?.isError === true) this.fail("tool_error"); // MCP's
      this.set({ [attr.TOOL_CALL_RESULT]: evidence(result) });
      this.end(span, this.errorCode === undefined ? "succeeded" : "failed", this.errorCode);
      return result;
    } catch (error) {
      // The collector knows which types of error leave the effect open. Messages are never sent.
      const types = typesOf(error);
      span.setStatus({ code: SpanStatusCode.ERROR });
      for (const type of types) span.addEvent("exception", { "exception.type": type });
      const cutOff = signal?.aborted || types.some((type) => ["AbortError", "TimeoutError", "Pending"].includes(type));
      this.end(span, cutOff || this.hasReceipt ? "unknown" : undefined, types[0]);
      throw error;
    }
  }

  private refuse(code: string, why: string): never {
    throw new Refused(`${this.call.tool} did not run: ${why}.`, code);
  }

  private send(name: string, attributes: Attributes): void {
    this.acks.push(this.sender.end(this.sender.start(`${name} ${this.call.tool}`, this.parent, attributes)));
  }

  /** Makes the framework's own span part of this action. It never gets content, as it may go elsewhere too. */
  private tag(attributes: Attributes): void {
    this.toolSpan?.setAttributes({ ...this.ids, ...attributes });
  }

  /** The span is never the active one: spans of the tool's own requests stay under the framework's. */
  private start(): Span {
    const call = { [attr.TOOL_CALL_TOOL]: this.call.tool, [attr.TOOL_CALL_ARGUMENTS]: this.arguments };
    return (this.span = this.sender.start(this.call.tool, this.parent, { ...this.ids, ...call }, Date.now() - CLOCK_STEP));
  }

  private end(span: Span, status?: string, code?: string): void {
    span.setAttributes({ [attr.TOOL_CALL_STATUS]: status, [attr.TOOL_CALL_ERROR_CODE]: code });
    this.tag({ [attr.TOOL_CALL_STATUS]: status });
    void this.sender.end(span, Date.now() + CLOCK_STEP);
  }
}

/** Returns the arguments as a request holds them. */
export function plainArguments(call: Call): unknown {
  return typeof call.arguments === "string" ? call.arguments : JSON.parse(encode(call.arguments));
}

/** Returns the codes and names of an error and its causes, the most telling first. */
function typesOf(error: unknown): string[] {
  const errors = new Set([error]);
  return [...new Set(causes())];

  function* causes(): Generator<string> {
    for (const one of errors) {
      if (!(one instanceof Error)) continue;
      if ("code" in one && typeof one.code === "string") yield one.code;
      yield one.name === "Error" ? one.constructor.name : one.name;
      for (const cause of [one.cause, ...(one instanceof AggregateError ? one.errors : [])]) errors.add(cause);
    }
  }
}
