// The result of a step that a user's resources can make fail: a value, or the problem that stands in its way.
/** Where in a resource a problem lies, so that `cortex validate` can give the line. */
export interface Place {
  path?: PropertyKey[];
  /** The message without the field's name, where the message starts with that. */
  detail?: string;
  /** The value at fault, for a reference that was read from a rendered pod and so has no path. */
  value?: string;
}

export interface Problem extends Place {
  ok: false;
  reason: string;
  /** Never holds a Secret's value. */
  message: string;
}
export type Resolved<T> = { ok: true; value: T } | Problem;

export const resolved = <T>(value: T): Resolved<T> => ({ ok: true, value });
export function problem(reason: string, message: string, place?: Place): Problem {
  return { ok: false, reason, message, ...place };
}
