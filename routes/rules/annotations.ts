// A tool's annotations as rules see them, with the specification's defaults for what the server leaves out.
import { isObject } from '../../json/exact.ts';

export type Annotations = Record<'readOnlyHint' | 'destructiveHint' | 'idempotentHint' | 'openWorldHint', boolean>;

export function annotationsOf(given?: unknown): Annotations {
  const hint = (name: keyof Annotations, otherwise: boolean): boolean =>
    isObject(given) && typeof given[name] === 'boolean' ? given[name] : otherwise;
  const readOnlyHint = hint('readOnlyHint', false);
  return {
    readOnlyHint,
    // The specification gives this one a meaning only for a tool that writes.
    destructiveHint: hint('destructiveHint', !readOnlyHint),
    idempotentHint: hint('idempotentHint', false),
    openWorldHint: hint('openWorldHint', true),
  };
}
