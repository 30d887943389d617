// At the federated endpoint, the URIs in a server's results and notifications carry its name, as those in lists do.
import { countGarbage } from '../../json/parts.ts';
import { RawObject } from '../../json/raw.ts';
import { OPEN_OBJECT, isArray, spansOfElements } from '../../json/scan.ts';
import { QUOTE } from '../../json/strings.ts';
import type { Notification } from '../../mcp/protocol/call.ts';
import { exposedUri } from './names.ts';

type Holder = RawObject | undefined;

function inBlock(block: Holder): Holder {
  const type = block?.get('type');
  if (type === 'resource_link') return block;
  return type === 'resource' ? block?.object('resource') : undefined;
}

/** For each method, the list in its result that can hold URIs, and the way from an element to the URI's holder. */
const PLACES = new Map<string, [field: string, holderOf: (element: RawObject) => Holder]>([
  ['tools/call', ['content', inBlock]],
  ['prompts/get', ['messages', (message) => inBlock(message.object('content'))]],
  ['resources/read', ['contents', (content) => content]],
]);

/** Where in the list's bytes each URI begins. */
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
  const [field, holderOf] = PLACES.get(method) ?? [];
  const list = field ? result.bytes(field) : undefined;
  if (!field || !holderOf || !list?.includes('uri"') || !isArray(list)) return result;
  const offsets = uriOffsets(list, holderOf);
  return offsets.length > 0 ? result.with({ [field]: inserted(list, offsets, exposedUri(server, '')) }) : result;
}

export function exposeNotificationUri(server: string, notification: Notification): Notification {
  const { uri } = notification.params;
  return typeof uri === 'string'
    ? { ...notification, params: { ...notification.params, uri: exposedUri(server, uri) } }
    : notification;
}
