// Reads the id and kind of a message that is too large or too broken to parse, so that its call can fail at once.
import { EDGE_BYTES } from '../../../net/lines.ts';

export interface Outline {
  /** The id, as JSON text. */
  id: string | undefined;
  /** True for a request or a notification, and false for a reply. */
  hasMethod: boolean;
}

const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
const MEMBER = String.raw`\s*(${STRING})\s*:\s*(${STRING}|[\w.+-]+)\s*`;
/** A message's short members stand before or after its one long member: `params`, `result` or `error`. */
const LEADING = new RegExp(String.raw`\{(?:${MEMBER},)*\s*(?<long>"(?:params|result|error)")?`);
const TRAILING = new RegExp(String.raw`(?:,${MEMBER})+\}[^{}"]*$`);

export function outlineOf(head: Buffer, tail: Buffer): Outline {
  const leading = LEADING.exec(head.toString('latin1', 0, EDGE_BYTES));
  const trailing = TRAILING.exec(tail.subarray(-EDGE_BYTES).toString('latin1'));
  const short = `${leading?.[0] ?? ''},${trailing?.[0] ?? ''}`.matchAll(new RegExp(MEMBER, 'g'));
  const members = new Map(short.map(([, key, value]) => [key, value]));
  return { id: members.get('"id"'), hasMethod: members.has('"method"') || leading?.groups?.long === '"params"' };
}
