// A guard that describes a call with its secrets, in the application that sdk/check installs.

import { Audit, Policy } from "spanseal";

const audit = new Audit({ agent: "support", version: "1", owner: "head_of_support", purpose: "support", dataBoundary: "eu" });
const rules = new Policy("refunds", "1", "ab".repeat(32));
const options = {
  policy: () => rules.requireApproval("finance"),
  ask: (request) => audit.answer(request, true, { id: "usr_cfo", roles: ["finance"] }),
  describe: ({ order, payee }) => ({ resource: order, parameters: { payee: payee.id, who: `as ${payee.password}` } }),
};
const refund = audit.guard("refund", options, ({ payee }) => audit.action.receipt("bank", payee.password));

await audit.run({ requester: "usr_4821" }, () => refund({ order: "ord_7", payee: { id: "cus_5", password: "CANARY one" } }));
await audit.flush();
console.log("{}");
