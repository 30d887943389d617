// A URI that the federated endpoint showed, and that comes back as an argument, reaches its server as the server's own.
import { isObject, type JsonObject } from '../../../json/exact.ts';
import { PAGE_SCHEME, isPageUri } from '../../../routes/grants/names.ts';
import { beginsSchemes, exposedUri, splitUri } from '../../catalogue/names.ts';
import { hasResources, hasTemplateFor, listsUri } from '../../catalogue/unprefixed.ts';
import type { CallContext, Filter } from '../context.ts';

/** A longer text, or one of several lines, is a document that merely begins like a URI. */
const URI = /^[a-z][a-z0-9+.-]*:\P{Cc}{0,8192}$/iu;
/** In one call. Each may mean asking the other replicas. */
const MAX_DOUBTFUL = 100;

/** Copies only the way to a text that changes, so that other arguments keep the bytes in which they came. */
export function mapTexts(value: unknown, map: (text: string) => string): unknown {
  if (typeof value === 'string') return map(value);
  if (Array.isArray(value)) {
    let copy: unknown[] | undefined;
    for (let at = 0; at < value.length; at++) {
      const mapped = mapTexts(value[at], map);
      if (mapped !== value[at]) (copy ??= [...(value as unknown[])])[at] = mapped;
    }
    return copy ?? value;
  }
  if (!isObject(value)) return value;
  let copy: JsonObject | undefined;
  for (const key in value) {
    const mapped = mapTexts(value[key], map);
    if (mapped !== value[key]) (copy ??= { ...value })[key] = mapped;
  }
  return copy ?? value;
}

/** Whether Cortex can have shown a text that is no URI by its form, or that may be one of the world's as it stands. */
async function wasShown({ granted, backend, links }: CallContext, uri: string): Promise<boolean> {
  if (hasTemplateFor(granted, backend, uri)) return true;
  return URI.test(uri) && (await links.serversOf(granted.caller, uri)).includes(backend.name);
}

async function restore(context: CallContext, found: Set<string>): Promise<void> {
  const { granted, backend, call } = context;
  const own = new Map<string, string>();
  const doubtful: [text: string, uri: string][] = [];
  for (const text of found) {
    const { uri } = splitUri(text);
    // Any URI may have been a link in a result, so it need not be listed.
    const isCertain = URI.test(uri) && (isPageUri(text) || !beginsSchemes(backend.name));
    if (isCertain || listsUri(granted, backend, uri)) own.set(text, uri);
    else if (doubtful.length < MAX_DOUBTFUL) doubtful.push([text, uri]);
  }
  await Promise.all(doubtful.map(async ([text, uri]) => (await wasShown(context, uri)) && own.set(text, uri)));
  call.params = { ...call.params, arguments: mapTexts(call.params.arguments, (text) => own.get(text) ?? text) };
}

export const ownUris: Filter = (context, next) => {
  const { granted, backend, call } = context;
  if (!granted.federated || !hasResources(granted, backend)) return next();
  const [prefix, pagePrefix] = [exposedUri(backend.name, ''), exposedUri(backend.name, PAGE_SCHEME)];
  const found = new Set<string>();
  mapTexts(call.params.arguments, (text) => {
    if (text.startsWith(prefix) || text.startsWith(pagePrefix)) found.add(text);
    return text;
  });
  return found.size > 0 ? call.cancellation.race(restore(context, found)).then(next) : next();
};
