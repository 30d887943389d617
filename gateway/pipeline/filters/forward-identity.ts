// Tells a server who the person is if its spec asks, and keeps every caller from saying so itself.
import type { JsonObject } from '../../../json/exact.ts';
import type { Identity } from '../../../mcp/protocol/call.ts';
import type { Person } from '../../../routes/person.ts';
import type { Filter } from '../context.ts';

const PERSON_KEY = 'dev.cortex/person';

/** Go's JSON decoder ignores the case of a key, by the same folding as these patterns. */
const LIKE_PERSON_KEY = /^dev\.cortex\/person$/iu;
const LIKE_META = /^_meta$/iu;

function without(object: JsonObject, pattern: RegExp): JsonObject {
  if (!Object.keys(object).some((key) => pattern.test(key))) return object;
  return Object.fromEntries(Object.entries(object).filter(([key]) => !pattern.test(key)));
}

/** Percent-encoded UTF-8. The `@` stays, so that a usual address reads the same whether or not it is decoded. */
export const headerText = (text: string): string => encodeURIComponent(text.toWellFormed()).replaceAll('%40', '@');

const identityOf = ({ id, subject, email }: Person): Identity => ({
  meta: { [PERSON_KEY]: { id, subject, email } },
  headers: {
    'x-cortex-person-id': id,
    'x-cortex-person-subject': headerText(subject),
    ...(email !== undefined && { 'x-cortex-person-email': headerText(email) }),
  },
});

export const forwardIdentity: Filter = ({ principal: { person }, backend, call }, next) => {
  call.meta = without(call.meta, LIKE_PERSON_KEY);
  call.params = without(call.params, LIKE_META);
  call.identity = person && backend.route?.forwardIdentity ? identityOf(person) : undefined;
  return next();
};
