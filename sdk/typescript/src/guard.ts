import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual, types } from "node:util";

import { type Attributes, isSpanContextValid, trace } from "@opentelemetry/api";

import * as attr from "./attr.js";
import type { Answer, Call, Decision, Request } from "./policy.js";
import type { Sender } from "./sender.js";
import { idsOf, plainArguments, Steps } from "./steps.js";
import { encode } from "./values.js";

/** What an auditor should be able to read of a call. */
interface Description {
  /** What it is done to. */
  resource?: string;
  amount?: string | number;
  /** An ISO 4217 code. */
  currency?: string;
  parameters?: Record<string, string | number | boolean | undefined>;
}

/** How a tool with arguments of type A is guarded. */
export interface Options<A> {
  /** Decides each call. */
  policy: (call: Call<A>) => Decision | PromiseLike<Decision>;
  /** What the tool does, such as "order.refund". The default is the tool's name. */
  action?: string;
  describe?: (args: A) => Description;
  /** Further attributes of the request. */
  attributes?: Attributes;
  /** Gets an approval while the call waits. Without it, the call pauses. */
  ask?: (request: Request) => Answer | PromiseLike<Answer>;
  /** False runs the tool without waiting for the collector's acknowledgement. */
  wait?: boolean;
}

/** One run of an agent. */
export interface Run {
  readonly id: string;
  readonly requester?: string;
  /** @internal Each is taken out as it is used. */
  readonly answers: Answer[];
}

export const currentRun = new AsyncLocalStorage<Run>();

/** What a framework knows of a call. */
interface Origin {
  callId?: string;
  decision?: Decision;
  signal?: AbortSignal;
}

/** Takes a call through its steps: policy, approval, acknowledgement, and only then the tool. */
export class Guard<A> {
  constructor(private readonly sender: Sender, private readonly context: Attributes, private readonly tool: string, readonly options: Options<A>, body: unknown) {
    if (types.isGeneratorFunction(body)) throw new TypeError(`${tool} is a generator, so its work is not done when it returns`);
  }

  call(args: A): Call<A> {
    return { tool: this.tool, arguments: args, requester: currentRun.getStore()?.requester };
  }

  begin(call: Call<A>, callId: string = randomUUID(), answer?: Answer): Steps<A> {
    this.sender.admit();
    const { resource, amount, currency, parameters } = this.options.describe?.(call.arguments) ?? {};
    const values = Object.entries({
      [attr.REQUESTED_ACTION_RESOURCE_ID]: resource,
      [attr.REQUESTED_ACTION_AMOUNT_VALUE]: amount,
      [attr.REQUESTED_ACTION_AMOUNT_CURRENCY]: currency,
      ...Object.fromEntries(Object.entries(parameters ?? {}).map(([name, value]) => [attr.REQUESTED_ACTION_PARAMETERS + name, value])),
    }).filter(([name, value]) => value !== undefined && this.options.attributes?.[name] === undefined);
    const active = trace.getActiveSpan()?.spanContext();
    return new Steps(this.sender, call, answer?.request.call_id ?? callId, {
      ...this.context,
      [attr.EXECUTION_ID]: currentRun.getStore()?.id ?? (active && isSpanContextValid(active) ? active.traceId : randomUUID()),
      [attr.DECISION_ID]: randomUUID(),
      [attr.ACTORS_REQUESTER_ID]: call.requester,
      [attr.REQUESTED_ACTION_ACTION]: this.options.action ?? this.tool,
      ...Object.fromEntries(values.map(([name]) => [name, undefined])), // in place of the context's
      // With the arguments beside them, the collector can mask those that repeat a secret.
      [attr.TOOL_CALL_ARGUMENTS_DERIVED]: values.length > 0 ? encode({ values: Object.fromEntries(values), from: call.arguments ?? null }) : undefined,
      ...this.options.attributes,
      ...(answer && idsOf(answer.request.attributes)),
    });
  }

  async run<R>(args: A, origin: Origin, body: () => R | PromiseLike<R>): Promise<R> {
    const call = this.call(args);
    const answer = takeAnswer(call, origin.callId);
    const steps = this.begin(call, origin.callId, answer);
    await steps.authorizing(async () => {
      if (answer) {
        steps.accept(answer);
      } else {
        steps.request();
        const request = steps.decide(origin.decision ?? (await this.options.policy(call)));
        if (request) {
          steps.ask(request);
          await this.wait(steps);
          steps.accept(this.options.ask ? await this.options.ask(request) : steps.pause(request));
        }
      }
      await this.wait(steps);
      origin.signal?.throwIfAborted();
    });
    return steps.run(body, origin.signal);
  }

  async wait(steps: Steps<A>): Promise<void> {
    if (this.options.wait ?? true) await this.sender.wait(steps.acks);
  }
}

/** An answer serves one call: the one with its id, or else the first with its arguments. */
function takeAnswer(call: Call, callId?: string): Answer | undefined {
  const answers = currentRun.getStore()?.answers ?? [];
  const index = answers.findIndex(
    ({ request }) => request.tool === call.tool && (callId ? request.call_id === callId : isDeepStrictEqual(request.arguments, plainArguments(call))),
  );
  return index < 0 ? undefined : answers.splice(index, 1)[0];
}
