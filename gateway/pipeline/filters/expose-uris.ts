// At the federated endpoint, the URIs in a server's results and notifications carry its name, as those in lists do.
import { countGarbage } from '../../../json/parts.ts';
import { RawObject } from '../../../json/raw.ts';
import { OPEN_OBJECT, isArray, spansOfElements } from '../../../json/scan.ts';
import { QUOTE } from '../../../json/strings.ts';
import { methodOf } from '../../../mcp/protocol/methods.ts';
import { exposedUri } from '../../catalogue/names.ts';
import type { Filter } from '../context.ts';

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

/** Finds where each URI begins in the list's bytes. */
function uriOffsets(list: Buffer, holderOf: (element: RawObject) => Holder): number[] {
  const offsets: number[] = [];
  for (const [start, end] of spansOfElements(list)) {
    const uri =
      list[start] === OPEN_OBJECT ? holderOf(RawObject.scan(list.subarray(start, end)))?.bytes('uri') : undefined;
    if (uri?.[0] === QUOTE) offsets.push(uri.byteOffset - list.byteOffset + 1);
  }
  return offsets;
}

function inserted(bytes: Buffer, offsets: number[], text: string): Buffer {
  countGarbage(bytes.length);
  const longer = Buffer.allocUnsafe(bytes.length + offsets.length * Buffer.byteLength(text));
  let [from, to] = [0, 0];
  for (const offset of offsets) {
    to += bytes.copy(longer, to, from, offset);
    to += longer.write(text, to);
    from = offset;
  }
  bytes.copy(longer, to, from);
  return longer;
}

/** The text beside a URI may be large, so nothing is parsed: the server's name is put in among the bytes. */
export function exposeResultUris(server: string, method: string, result: RawObject): RawObject {
  const field = methodOf(method).uris;
  const list = field ? result.bytes(field) : undefined;
  if (!field || !list?.includes('uri"') || !isArray(list)) return result;
  const offsets = uriOffsets(list, HOLDER_IN[field]);
  return offsets.length > 0 ? result.with({ [field]: inserted(list, offsets, exposedUri(server, '')) }) : result;
}

export const exposeUris: Filter = async ({ granted, backend, call }, next) => {
  if (!granted.federated) return next();
  const { method, notify } = call;
  if (method === 'resources/subscribe') {
    call.notify = ({ params, ...event }) => {
      const uri = typeof params.uri === 'string' ? exposedUri(backend.name, params.uri) : params.uri;
      notify({ ...event, params: { ...params, uri } });
    };
  }
  const result = await next();
  // The links of a server with no resources lead outside MCP, so they stay as they are.
  const hasResources = backend.catalogue.description?.capabilities.resources;
  return hasResources ? exposeResultUris(backend.name, method, result) : result;
};
