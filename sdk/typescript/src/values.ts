/** Two of these fit any request that the shipped collector takes. */
export const MAX_TEXT = 8 << 20;

/** Returns text as it is, and anything else as JSON. The collector does all fingerprinting and scanning. */
export function encode(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? null, (_, inner: unknown) => plain(inner));
}

/** JSON would throw on a bigint, and make every Map and Set look alike. */
function plain(value: unknown): unknown {
  if (typeof value === "bigint") return value.toString();
  return value instanceof Map || value instanceof Set ? [...value] : value;
}

/** Is `encode` for what comes after a call, which must not fail on it. The record lists undefined as missing. */
export function evidence(value: unknown): string | undefined {
  try {
    const text = encode(value);
    return text.length <= MAX_TEXT ? text : undefined;
  } catch {
    return undefined;
  }
}
