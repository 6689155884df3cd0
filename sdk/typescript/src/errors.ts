import type { Request } from "./policy.js";

/** The collector has not acknowledged what was sent. If a guard throws this, its tool did not run. */
export class NotRecorded extends Error {
  override name = "NotRecorded";
}

/** The tool did not run, and will not. The message is meant for the model. */
export class Refused extends Error {
  override name = "Refused";

  constructor(message: string, readonly code: string) {
    super(message);
  }
}

/** The tool did not run, because `request` needs an answer first. */
export class Pending extends Error {
  override name = "Pending";

  constructor(readonly request: Request) {
    super(`${request.tool} did not run: it needs approval by ${request.required_role}.`);
  }
}
