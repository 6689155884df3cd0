import type { Attributes } from "@opentelemetry/api";

/** What a policy decides on. */
export interface Call<A = unknown> {
  tool: string;
  arguments: A;
  requester?: string;
}

/** The ids of the rules that matched, and a short code for the reason. */
interface Grounds {
  rules?: string[];
  reason?: string;
}

export interface Decision extends Grounds {
  policy: Policy;
  verdict: "allow" | "warn" | "require_approval" | "block";
  role?: string;
}

/** Names one version of a policy. `digest` is the SHA-256 of its text, in hex. */
export class Policy {
  constructor(readonly id: string, readonly version: string, readonly digest: string) {
    if (!/^(sha256:)?[0-9a-fA-F]{64}$/.test(digest)) throw new TypeError(`the digest of policy ${id} is not a SHA-256 in hex`);
  }

  allow(grounds?: Grounds): Decision {
    return { ...grounds, policy: this, verdict: "allow" };
  }

  warn(grounds?: Grounds): Decision {
    return { ...grounds, policy: this, verdict: "warn" };
  }

  block(grounds?: Grounds): Decision {
    return { ...grounds, policy: this, verdict: "block" };
  }

  requireApproval(role: string, grounds?: Grounds): Decision {
    return { ...grounds, policy: this, verdict: "require_approval", role };
  }
}

/** A request for approval. It is plain JSON, and holds the arguments as they are: keep it as you keep those. */
export interface Request {
  request_id: string;
  call_id: string;
  tool: string;
  arguments: unknown;
  required_role: string;
  requested_at: string;
  /** Links the answer to its action. */
  attributes: Attributes;
}

/** What `Audit.answer` returns. It is plain JSON. */
export interface Answer {
  approved: boolean;
  request: Request;
}
