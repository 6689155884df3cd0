import { randomUUID } from "node:crypto";

import { type Attributes, context, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { defaultResource, detectResources, envDetector, type Resource } from "@opentelemetry/resources";
import type { SpanExporter } from "@opentelemetry/sdk-trace-base";

import * as attr from "./attr.js";
import { currentRun, Guard, type Options, type Run } from "./guard.js";
import type { Answer, Request } from "./policy.js";
import { Sender } from "./sender.js";
import { type Action, approvalAttributes, currentAction, idsOf } from "./steps.js";

export interface Settings {
  agent?: string;
  version?: string;
  owner?: string;
  purpose?: string;
  dataBoundary?: string;
  /** Further attributes for every record. */
  attributes?: Attributes;
  /** The default is OTLP over HTTP, set up by the usual OTEL_EXPORTER_OTLP_* variables. */
  exporter?: SpanExporter;
  /** The default comes from OTEL_SERVICE_NAME and OTEL_RESOURCE_ATTRIBUTES. */
  resource?: Resource;
  /** How long to wait for an acknowledgement. The default is 10,000. */
  timeoutMs?: number;
  /** Once this many bytes are unacknowledged, no guarded tool starts. The default is 64 MiB. */
  maxBuffer?: number;
}

/** The person who answers a request. */
export interface Reviewer {
  id: string;
  roles: string[];
}

/** Sends an agent's evidence to the collector. Make one for each agent, and keep it. */
export class Audit {
  private readonly sender: Sender;
  private readonly context: Attributes;

  constructor(settings: Settings = {}) {
    const resource = settings.resource ?? defaultResource().merge(detectResources({ detectors: [envDetector] }));
    this.sender = new Sender(settings.exporter ?? new OTLPTraceExporter(), resource, settings.timeoutMs ?? 10_000, settings.maxBuffer ?? 64 << 20);
    this.context = {
      [attr.ACTORS_AGENT_ID]: settings.agent,
      [attr.COMPONENTS_AGENT_VERSION]: settings.version,
      [attr.ACTORS_ACCOUNTABLE_OWNER_ID]: settings.owner,
      [attr.REQUESTED_ACTION_PURPOSE]: settings.purpose,
      [attr.REQUESTED_ACTION_DATA_BOUNDARY_REF]: settings.dataBoundary,
      ...settings.attributes,
    };
  }

  /** Guards a function. A call that may not run throws `Refused`, `Pending` or `NotRecorded`. */
  guard<A, R>(tool: string, options: Options<A>, body: (args: A) => R | PromiseLike<R>): (args: A) => Promise<R> {
    const guard = this.newGuard(tool, options, body);
    return (args) => guard.run(args, {}, () => body(args));
  }

  /** @internal */
  newGuard<A>(tool: string, options: Options<A>, body: unknown): Guard<A> {
    return new Guard(this.sender, this.context, tool, options, body);
  }

  /** The action of the guarded tool that is running. */
  get action(): Action {
    const action = currentAction.getStore();
    if (!action) throw new Error("no guarded tool is running");
    return action;
  }

  /** Says who asked, for all guarded calls inside `body`. `id` is their `execution_id`. */
  run<R>({ id, requester }: { id?: string; requester?: string }, body: (run: Run) => R | PromiseLike<R>): Promise<R> {
    return this.enter("run", { id: id ?? randomUUID(), requester, answers: [] }, body);
  }

  /** Goes on with a run that paused, in any process. Each answer serves the one call that asked for it. */
  resume<R>(answers: [Answer, ...Answer[]], body: (run: Run) => R | PromiseLike<R>): Promise<R> {
    const first = answers[0].request.attributes;
    return this.enter("resume", { id: String(first[attr.EXECUTION_ID]), requester: first[attr.ACTORS_REQUESTER_ID]?.toString(), answers: [...answers] }, body);
  }

  /** A framework reports requests and rejections under the call's id, outside any tool. They join their action within one trace. */
  private enter<R>(name: string, run: Run, body: (run: Run) => R | PromiseLike<R>): Promise<R> {
    return trace.getTracer("spanseal").startActiveSpan(name, async (span) => {
      for (const { request } of run.answers) {
        const link = { ...idsOf(request.attributes), [attr.CALL_ID]: request.call_id, [attr.REQUESTED_ACTION_ACTION]: request.attributes[attr.REQUESTED_ACTION_ACTION] };
        void this.sender.end(this.sender.start(`resume ${request.tool}`, context.active(), link));
      }
      try {
        return await currentRun.run(run, body, run);
      } finally {
        span.end();
      }
    });
  }

  /** Records a person's answer, and waits for the acknowledgement. An approval without the required role throws. */
  async answer(request: Request, approved: boolean, reviewer: Reviewer, attributes?: Attributes): Promise<Answer> {
    // A form's "false" must not approve.
    if (typeof approved !== "boolean" || !reviewer.id || !Array.isArray(reviewer.roles)) throw new TypeError("an answer needs true or false, and a reviewer with a list of roles");
    if (approved && !reviewer.roles.includes(request.required_role)) throw new Error(`${reviewer.id} lacks the role ${request.required_role}`);
    this.sender.admit();
    const span = this.sender.start(`answer for ${request.tool}`, context.active(), {
      ...approvalAttributes(request, approved ? "approved" : "rejected"),
      [attr.APPROVAL_REVIEWER_ID]: reviewer.id,
      [attr.APPROVAL_REVIEWER_TYPE]: "human",
      [attr.APPROVAL_REVIEWER_ROLES]: reviewer.roles,
      ...attributes,
    });
    await this.sender.wait([this.sender.end(span)]);
    return { approved, request };
  }

  /** Waits until all that was recorded is acknowledged, or throws `NotRecorded`. Call it before `process.exit()`. */
  flush(): Promise<void> {
    return this.sender.wait();
  }
}
