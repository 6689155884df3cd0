// An agent on Vercel's AI SDK whose large refunds wait for a person.

import { createHash, randomUUID } from "node:crypto";

import { generateText, isStepCount, type LanguageModel, type ModelMessage, tool } from "ai";
import { Audit, Policy, type Request, type Reviewer } from "spanseal";
import { guard, message, requests } from "spanseal/vercel";
import { z } from "zod";

const RULES = { needsApprovalAbove: 500 };
/** Stands for your bank. */
export const refunded: Record<string, number> = {};

const audit = new Audit({ agent: "support", version: "1.4.0", owner: "head_of_support", purpose: "support", dataBoundary: "eu" });
const rules = new Policy("refunds", "3", createHash("sha256").update(JSON.stringify(RULES)).digest("hex"));

const refund = tool({
  description: "Refund an order.",
  inputSchema: z.object({ order: z.string(), amount: z.number() }),
  execute: ({ order, amount }) => {
    refunded[order] = amount;
    audit.action.receipt("bank", `rf_${randomUUID().slice(0, 8)}`);
    audit.action.readBack(amount, refunded[order]);
    return "Refunded.";
  },
});

const guarded = guard(audit, { refund }, {
  refund: {
    policy: ({ arguments: { amount } }) => {
      if (amount <= 0) return rules.block({ rules: ["bad_amount"] });
      return amount > RULES.needsApprovalAbove ? rules.requireApproval("finance") : rules.allow();
    },
    describe: ({ order, amount }) => ({ resource: order, amount, currency: "EUR" }),
  },
});

/** Returns the messages to save, and the requests for approval. */
export function start(model: LanguageModel, user: string, prompt: string): Promise<{ saved: ModelMessage[]; waiting: Request[] }> {
  return audit.run({ requester: user }, async (run) => {
    const messages: ModelMessage[] = [{ role: "user", content: prompt }];
    const result = await generateText({ model, messages, stopWhen: isStepCount(5), ...guarded });
    return { saved: [...messages, ...result.responseMessages], waiting: await requests(run, result.content) };
  });
}

/** May run hours later, in another process. */
export async function review(model: LanguageModel, saved: ModelMessage[], request: Request, approved: boolean, reviewer: Reviewer): Promise<void> {
  const answer = await audit.answer(request, approved, reviewer);
  await audit.resume([answer], () => generateText({ model, messages: [...saved, message([answer])], stopWhen: isStepCount(5), ...guarded }));
}
