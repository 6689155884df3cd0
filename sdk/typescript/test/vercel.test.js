import assert from "node:assert/strict";
import { test } from "node:test";

import { simulateReadableStream, streamText, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { Audit, Policy } from "spanseal";
import { guard, requests } from "spanseal/vercel";
import { z } from "zod";

test("a stream that is read outside its run still asks, and runs only what is allowed", async () => {
  const audit = new Audit({ exporter: { export: (_, done) => done({ code: 0 }) } });
  const rules = new Policy("p", "1", "ab".repeat(32));
  const [ran, judged] = [[], []];
  const pay = tool({ inputSchema: z.object({ amount: z.number() }), execute: ({ amount }) => ran.push(amount) });
  const policy = ({ arguments: { amount }, requester }) => {
    judged.push(`${amount} ${requester}`);
    return amount > 500 ? rules.requireApproval("finance") : rules.allow();
  };
  const chunks = [
    ...[40, 900].map((amount) => ({ type: "tool-call", toolCallId: `call_${amount}`, toolName: "pay", input: JSON.stringify({ amount }) })),
    { type: "finish", finishReason: { unified: "tool-calls" }, usage: { inputTokens: {}, outputTokens: {} } },
  ];
  const model = new MockLanguageModelV4({ doStream: async () => ({ stream: simulateReadableStream({ chunks }) }) });

  const [run, result] = await audit.run({ requester: "ann" }, (run) => [run, streamText({ model, prompt: "pay", ...guard(audit, { pay }, { pay: { policy } }) })]);
  const waiting = await requests(run, await result.content);
  assert.deepEqual([ran, judged, waiting.map((request) => request.arguments)], [[40], ["40 ann", "900 ann"], [{ amount: 900 }]]);
});
