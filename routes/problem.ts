// The result of a step that a user's resources can make fail: a value, or the problem that stands in its way.
export interface Problem {
  ok: false;
  reason: string;
  /** Never holds a Secret's value. */
  message: string;
}
export type Resolved<T> = { ok: true; value: T } | Problem;

export const resolved = <T>(value: T): Resolved<T> => ({ ok: true, value });
export const problem = (reason: string, message: string): Problem => ({ ok: false, reason, message });
