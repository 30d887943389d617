// An app calls its tools by their own names, and a web link holds no server's name. Where only one granted server can
// be meant, this puts in its name, so that all that follows treats the call like any other.
import { invalidParams, quoted, type RpcError } from '../../../mcp/protocol/errors.ts';
import { methodOf } from '../../../mcp/protocol/methods.ts';
import { isPageUri } from '../../../routes/grants/names.ts';
import { firstRead } from '../../catalogue/first-read.ts';
import { exposedUri, isWebUri, splitUri } from '../../catalogue/names.ts';
import { appToolsNamed, isPrefixedTool, serversOfUri } from '../../catalogue/unprefixed.ts';
import type { CallContext, Filter } from '../context.ts';

const ambiguous = (bare: string, meanings: string[]): RpcError =>
  invalidParams(`Several servers have ${quoted(bare)}. Ask for one of ${meanings.map(quoted).join(', ')}`);

async function meaningsOfUri({ granted, links }: CallContext, uri: string): Promise<string[]> {
  const linkers = await links.serversOf(granted.caller, uri);
  return serversOfUri(granted, uri, linkers).map(({ name }) => exposedUri(name, uri));
}

async function addPrefix(context: CallContext, field: 'name' | 'uri', bare: string): Promise<void> {
  const { granted, call } = context;
  await firstRead(granted);
  const meanings = field === 'name' ? appToolsNamed(granted, bare) : await meaningsOfUri(context, bare);
  if (meanings.length > 1) throw ambiguous(bare, meanings);
  if (meanings.length === 1) call.params = { ...call.params, [field]: meanings[0] };
}

export const bareNames: Filter = (context, next) => {
  const { granted, call } = context;
  const { kind, subject } = methodOf(call.method);
  const { name, uri } = call.params;
  const prefixing = (field: 'name' | 'uri', bare: string): ReturnType<Filter> =>
    call.cancellation.race(addPrefix(context, field, bare)).then(next);
  if (!granted.federated) return next();
  if (kind === 'tools' && typeof name === 'string' && !isPrefixedTool(granted, name)) return prefixing('name', name);
  if (subject !== 'uri' || typeof uri !== 'string') return next();
  context.askedUri = uri;
  const isBare = isWebUri(uri) || (isPageUri(uri) && !granted.backend(splitUri(uri).server));
  return isBare ? prefixing('uri', uri) : next();
};
