export * as attr from "./attr.js";
export { Audit, type Reviewer, type Settings } from "./audit.js";
export { NotRecorded, Pending, Refused } from "./errors.js";
export type { Options, Run } from "./guard.js";
export { type Answer, type Call, type Decision, Policy, type Request } from "./policy.js";
export type { Action } from "./steps.js";
