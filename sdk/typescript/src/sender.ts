import { setTimeout as sleep } from "node:timers/promises";

import type { Attributes, Context, Span, Tracer } from "@opentelemetry/api";
import { ExportResultCode, unsuppressTracing } from "@opentelemetry/core";
import type { Resource } from "@opentelemetry/resources";
import { AlwaysOnSampler, BasicTracerProvider, type ReadableSpan, type SpanExporter } from "@opentelemetry/sdk-trace-base";

import { NotRecorded } from "./errors.js";

const SPAN_OVERHEAD = 2048;
const BATCH_BYTES = 1 << 20;
const RETRY_MS = 500;

interface Entry {
  span: ReadableSpan;
  size: number;
  acknowledge: () => void;
}

/** Keeps spans until the collector acknowledges them, which the SDK's own processors do not. */
export class Sender {
  private readonly tracer: Tracer;
  private readonly unacknowledged = new Set<Promise<void>>();
  private fresh: Entry[] = [];
  private size = 0;
  private working = false;

  constructor(private readonly exporter: SpanExporter, resource: Resource, private readonly timeoutMs: number, private readonly maxBuffer: number) {
    // Arguments that were cut short would get another fingerprint.
    const none = Number.MAX_SAFE_INTEGER;
    const spanLimits = { attributeValueLengthLimit: none, attributeCountLimit: none, eventCountLimit: none, attributePerEventCountLimit: none };
    this.tracer = new BasicTracerProvider({ sampler: new AlwaysOnSampler(), resource, spanLimits }).getTracer("spanseal");
  }

  start(name: string, parent: Context, attributes: Attributes, startTime?: number): Span {
    return this.tracer.startSpan(name, { attributes, startTime }, unsuppressTracing(parent));
  }

  /** Takes the span even if the buffer is full: it may tell of a call that has run. */
  end(started: Span, endTime?: number): Promise<void> {
    started.end(endTime);
    const span = started as Span & ReadableSpan;
    const size = Object.values(span.attributes).reduce<number>((sum, value) => sum + String(value).length, SPAN_OVERHEAD);
    const ack = new Promise<void>((resolve) => {
      const acknowledge = () => {
        this.size -= size;
        this.unacknowledged.delete(ack);
        resolve();
      };
      this.fresh.push({ span, size, acknowledge });
    });
    this.size += size;
    this.unacknowledged.add(ack);
    if (!this.working) void this.work();
    return ack;
  }

  admit(): void {
    if (this.size >= this.maxBuffer) throw new NotRecorded(`the buffer is full: ${this.size} bytes wait for the collector`);
  }

  async wait(acks: Iterable<Promise<void>> = this.unacknowledged): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise((_, reject) => {
      timer = setTimeout(() => reject(new NotRecorded(`the audit collector did not acknowledge within ${this.timeoutMs} ms`)), this.timeoutMs);
    });
    await Promise.race([Promise.all(acks), late]).finally(() => clearTimeout(timer));
  }

  private readonly flushAtExit = () => {
    this.wait().catch((error: Error) => process.emitWarning(`${this.unacknowledged.size} audit spans are lost at exit: ${error.message}`));
  };

  /** Sends new spans and failed ones in turn. A failed batch is halved, so no bad span holds back the rest. */
  private async work(): Promise<void> {
    this.working = true;
    process.once("beforeExit", this.flushAtExit);
    await Promise.resolve(); // lets the caller end its other spans
    const failed: Entry[][] = [];
    while (this.fresh.length + failed.length > 0) {
      let refused = false;
      for (const batch of [this.take(), failed.shift() ?? []]) {
        if (batch.length === 0 || (await this.export(batch))) continue;
        const half = batch.splice(Math.ceil(batch.length / 2));
        failed.push(batch, ...(half.length > 0 ? [half] : []));
        refused = true;
      }
      if (refused) await sleep(RETRY_MS, undefined, { ref: false });
    }
    process.off("beforeExit", this.flushAtExit);
    this.working = false;
  }

  private take(): Entry[] {
    let [count, size] = [0, 0];
    while (count < this.fresh.length && size < BATCH_BYTES) size += this.fresh[count++].size;
    return this.fresh.splice(0, count);
  }

  private async export(batch: Entry[]): Promise<boolean> {
    const sent = await new Promise<boolean>((resolve) => {
      this.exporter.export(batch.map((entry) => entry.span), (result) => resolve(result.code === ExportResultCode.SUCCESS));
    }).catch(() => false);
    if (sent) for (const entry of batch) entry.acknowledge();
    return sent;
  }
}
