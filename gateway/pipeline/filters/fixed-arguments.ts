// Adds the arguments that `tools.overrides` fixes, before any rule sees the call, and refuses a caller's own value for one.
import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../../../json/exact.ts';
import { spellingOf } from '../../../json/spelling.ts';
import { objectAt } from '../../../mcp/protocol/call.ts';
import { quoted } from '../../../mcp/protocol/errors.ts';
import { isToolCall } from '../../../mcp/protocol/methods.ts';
import type { Filter } from '../context.ts';
import { refuse } from './guardrails.ts';

/** An argument that the schema itself lists is another one, however alike its name is. */
function attemptedKey(given: JsonObject, fixed: JsonObject, listed: JsonObject): string | undefined {
  const spellings = new Set(Object.keys(fixed).map(spellingOf));
  return Object.keys(given).find((key) =>
    Object.hasOwn(fixed, key)
      ? !isDeepStrictEqual(given[key], fixed[key])
      : spellings.has(spellingOf(key)) && !Object.hasOwn(listed, key),
  );
}

export const fixedArguments: Filter = (context, next) => {
  const { granted, backend, subject, call } = context;
  const item =
    backend.route?.tools.overrides && isToolCall(call) ? granted.findOwn(backend, 'tools', subject.name) : undefined;
  if (!item?.fixed) return next();
  const given = objectAt(call.params, 'arguments') ?? {};
  const key = attemptedKey(given, item.fixed, objectAt(item.entry.inputSchema, 'properties') ?? {});
  if (key !== undefined) {
    const message = `The argument ${quoted(key)} is fixed. Call the tool without it.`;
    return Promise.resolve(refuse(context, { kind: 'denied', by: 'override', message }));
  }
  call.params = { ...call.params, arguments: { ...given, ...item.fixed } };
  return next();
};
