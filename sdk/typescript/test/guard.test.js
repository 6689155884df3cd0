import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import process from "node:process";
import { test } from "node:test";

import { attr, Audit, NotRecorded, Pending, Policy, Refused } from "spanseal";

const rules = new Policy("p", "1", "ab".repeat(32));
const allowed = { policy: () => rules.allow() };
const cfo = { id: "cfo", roles: ["finance"] };

/** The collector refuses everything while it is down, and always the call of a tool named poison. */
function setUp(settings) {
  const collector = {
    spans: [],
    export(spans, done) {
      const refused = this.down || spans.some((span) => span.name === "poison");
      if (!refused) this.spans.push(...spans);
      done({ code: refused ? 1 : 0 });
    },
    async values(name = attr.TOOL_CALL_STATUS) {
      await audit.flush();
      return this.spans.map((span) => span.attributes[name]).filter((value) => value !== undefined);
    },
  };
  const audit = new Audit({ exporter: collector, timeoutMs: 60_000, ...settings });
  const ran = [];
  return { audit, collector, ran, guard: (options, name = "pay") => audit.guard(name, options, ({ amount }) => void ran.push(amount)) };
}

async function requestOf(call) {
  const error = await call.catch((error) => error);
  assert.ok(error instanceof Pending);
  return JSON.parse(JSON.stringify(error.request));
}

test("nothing runs without an acknowledgement, and the buffer is bounded", async () => {
  const { audit, collector, ran, guard } = setUp({ timeoutMs: 50, maxBuffer: 10_000 });
  collector.down = true;
  await assert.rejects(guard(allowed)({ amount: 1 }), NotRecorded);
  await guard({ ...allowed, wait: false })({ amount: 2 });
  await assert.rejects(guard({ ...allowed, wait: false })({ amount: 3 }), /buffer is full/);
  assert.deepEqual(ran, [2]);
  collector.down = false;
  for (let i = 0; i < 1000 && (await audit.flush().catch(() => true)); i++);
  assert.deepEqual((await collector.values()).sort(), ["not_started", "succeeded"]);
});

test("a span that is never taken holds back no other", async () => {
  const { collector, ran, guard } = setUp();
  for (const name of ["poison", "pay", "pay"]) await guard(allowed, name)({ amount: 1 });
  assert.equal(ran.length, 3);
  collector.export = (_, done) => done({ code: 0 }); // lets the process end at once
});

test("a policy that does not allow stops the call", async () => {
  const { collector, ran, guard } = setUp();
  await assert.rejects(guard({ policy: () => rules.block() })({}), Refused);
  await assert.rejects(guard({ policy: () => true })({}), TypeError);
  assert.deepEqual([ran, await collector.values()], [[], ["not_started", "not_started"]]);
});

test("an answer serves one call with the approved arguments", async () => {
  const { audit, ran, guard } = setUp();
  const pay = guard({ policy: () => rules.requireApproval("finance") });
  const request = await requestOf(pay({ amount: 900 }));
  await assert.rejects(audit.answer(request, "false", cfo), TypeError);
  await assert.rejects(audit.answer(request, true, { id: "intern", roles: [] }), /lacks the role/);
  await audit.resume([await audit.answer(request, true, cfo)], async () => {
    await requestOf(pay({ amount: 9000 }));
    await pay({ amount: 900 });
    await requestOf(pay({ amount: 900 }));
  });
  assert.deepEqual(ran, [900]);
});

test("ask gets an answer while the call waits", async () => {
  const { audit, ran, guard } = setUp();
  const pay = guard({ policy: () => rules.requireApproval("finance"), ask: (request) => audit.answer(request, request.arguments.amount < 1000, cfo) });
  await pay({ amount: 900 });
  await assert.rejects(pay({ amount: 9000 }), /rejected/);
  for (const junk of [undefined, false, true]) {
    await assert.rejects(guard({ policy: () => rules.requireApproval("finance"), ask: () => junk })({ amount: 1 }));
  }
  assert.deepEqual(ran, [900]);
});

test("a timeout or a cancellation is unknown, also as a cause", async () => {
  const { audit, collector } = setUp();
  for (const name of ["TimeoutError", "AbortError"]) {
    const error = new Error("the bank failed", { cause: new globalThis.DOMException("", name) });
    await assert.rejects(audit.guard("pay", allowed, () => Promise.reject(error))({}), error);
  }
  assert.deepEqual(await collector.values(), ["unknown", "unknown"]);
});

test("spans leave at exit, whatever the sampler and the limits", () => {
  const program = `
    import { Audit, Policy } from "spanseal";
    let tries = 0;
    const exporter = { export(spans, done) {
      if (tries++ > 0) for (const span of spans) console.log(span.attributes["${attr.TOOL_CALL_ARGUMENTS}"] ?? "");
      done({ code: tries > 1 ? 0 : 1 });
    } };
    const policy = () => new Policy("p", "1", "ab".repeat(32)).allow();
    await new Audit({ exporter }).guard("pay", { policy, wait: false }, () => {})({ amount: 2n ** 70n });`;
  const env = { OTEL_TRACES_SAMPLER: "always_off", OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: "3" };
  const { stdout } = spawnSync(process.execPath, ["--input-type=module", "-e", program], { env, encoding: "utf8" });
  assert.equal(stdout.trim(), '{"amount":"1180591620717411303424"}');
});
