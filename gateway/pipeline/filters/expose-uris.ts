// At the federated endpoint, the URIs in a server's results and notifications carry its name, as those in lists do.
import { joinParts, type Part } from '../../../json/parts.ts';
import { RawObject } from '../../../json/raw.ts';
import { OPEN_OBJECT, isArray, spansOfElements } from '../../../json/scan.ts';
import { QUOTE } from '../../../json/strings.ts';
import { methodOf } from '../../../mcp/protocol/methods.ts';
import { beginsSchemes, exposedUri, isWebUri } from '../../catalogue/names.ts';
import { hasResources } from '../../catalogue/unprefixed.ts';
import type { CallContext, Filter } from '../context.ts';

type Holder = RawObject | undefined;

function inBlock(block: Holder): Holder {
  const type = block?.get('type');
  if (type === 'resource_link') return block;
  return type === 'resource' ? block?.object('resource') : undefined;
}

/** For each list that can hold URIs, the way from one of its elements to the object that has the `uri`. */
const HOLDER_IN = {
  content: inBlock,
  messages: (message: RawObject) => inBlock(message.object('content')),
  contents: (content: RawObject) => content,
};

/** The JSON text of each URI, as a view of the list's bytes. */
function urisIn(list: Buffer, holderOf: (element: RawObject) => Holder): Buffer[] {
  const uris: Buffer[] = [];
  for (const [start, end] of spansOfElements(list)) {
    const uri =
      list[start] === OPEN_OBJECT ? holderOf(RawObject.scan(list.subarray(start, end)))?.bytes('uri') : undefined;
    if (uri?.[0] === QUOTE) uris.push(uri);
  }
  return uris;
}

/** The text beside a URI may be large, so only the URIs are parsed, and the other bytes stay. */
export function mapResultUris(method: string, result: RawObject, show: (uri: string) => string): RawObject {
  const field = methodOf(method).uris;
  const list = field ? result.bytes(field) : undefined;
  if (!field || !list?.includes('uri"') || !isArray(list)) return result;
  const parts: Part[] = [];
  let from = 0;
  for (const bytes of urisIn(list, HOLDER_IN[field])) {
    const uri = JSON.parse(bytes.toString()) as string;
    const [shown, start] = [show(uri), bytes.byteOffset - list.byteOffset];
    if (shown === uri) continue;
    parts.push(list.subarray(from, start), JSON.stringify(shown));
    from = start + bytes.length;
  }
  return parts.length > 0 ? result.with({ [field]: joinParts([...parts, list.subarray(from)]) }) : result;
}

/** A web link stays one that a person can open, and the resource that was asked for keeps the caller's spelling. */
function shownUri({ granted, backend: { name }, subject, links, askedUri }: CallContext, uri: string): string {
  if (askedUri !== undefined && uri === subject.name) return askedUri;
  const isWeb = isWebUri(uri);
  if (isWeb || beginsSchemes(name)) links.remember(granted.caller, uri, name);
  return isWeb ? uri : exposedUri(name, uri);
}

export const exposeUris: Filter = async (context, next) => {
  const { granted, backend, call } = context;
  if (!granted.federated) return next();
  const { method, notify } = call;
  if (method === 'resources/subscribe') {
    call.notify = ({ params, ...event }) => {
      const uri = typeof params.uri === 'string' ? shownUri(context, params.uri) : params.uri;
      notify({ ...event, params: { ...params, uri } });
    };
  }
  const result = await next();
  // The links of a server with no resources lead outside MCP, so they stay as they are.
  return hasResources(context.granted, backend)
    ? mapResultUris(method, result, (uri) => shownUri(context, uri))
    : result;
};
