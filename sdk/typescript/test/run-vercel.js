// Runs the recipe with a scripted model, in the application that sdk/check installs.
// It reads a job as JSON, and writes what happened.

import { json } from "node:stream/consumers";

import { OpenTelemetry } from "@ai-sdk/otel";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { detectResources, envDetector } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { registerTelemetry } from "ai";
import { MockLanguageModelV4 } from "ai/test";

import * as recipe from "./dist/vercel-refunds.js";

const provider = new NodeTracerProvider({
  resource: detectResources({ detectors: [envDetector] }),
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});
provider.register();
registerTelemetry(new OpenTelemetry());

const model = new MockLanguageModelV4({
  doGenerate: async ({ prompt }) => {
    const first = prompt.length === 1;
    return {
      content: [first ? { type: "tool-call", toolCallId: "call_0", toolName: "refund", input: prompt[0].content[0].text } : { type: "text", text: "Done." }],
      finishReason: { unified: first ? "tool-calls" : "stop" },
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    };
  },
});

const job = await json(process.stdin);
const paused = {};
for (const [order, amount] of Object.entries(job.start ?? {})) {
  const { saved, waiting: [request] } = await recipe.start(model, "usr_4821", JSON.stringify({ order, amount }));
  if (request) paused[order] = [saved, request];
}
for (const [order, approved] of Object.entries(job.review ?? {})) {
  await recipe.review(model, ...job.paused[order], approved, { id: "usr_cfo", roles: ["finance"] });
}
await provider.shutdown();
console.log(JSON.stringify({ paused, refunded: recipe.refunded }));
