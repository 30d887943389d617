// At the federated endpoint, the URIs in a server's results and notifications carry its name, as those in lists do.
import { joinParts, type Part } from '../json/parts.ts';
import { RawObject } from '../json/raw.ts';
import { OPEN_OBJECT, elementsOf, isArray } from '../json/scan.ts';
import type { Notice } from '../mcp/call.ts';
import { exposedUri } from './names.ts';

/** Gives nothing when there is no URI to change. The text beside a URI may be large, so it stays as bytes. */
type Exposure = (server: string, holder: RawObject | undefined) => RawObject | undefined;

const inHolder: Exposure = (server, holder) => {
  const uri = holder?.get('uri');
  return typeof uri === 'string' ? holder?.with({ uri: exposedUri(server, uri) }) : undefined;
};

const under =
  (key: string, expose: Exposure): Exposure =>
  (server, outer) => {
    const inner = expose(server, outer?.object(key));
    return inner && outer?.with({ [key]: inner });
  };

const IN_BLOCK = new Map<unknown, Exposure>([
  ['resource_link', inHolder],
  ['resource', under('resource', inHolder)],
]);
const inBlock: Exposure = (server, block) => IN_BLOCK.get(block?.get('type'))?.(server, block);

/** For each method, the list in its result that can hold URIs, and where they stand in an element. */
const PLACES = new Map<string, [field: string, expose: Exposure]>([
  ['tools/call', ['content', inBlock]],
  ['prompts/get', ['messages', under('content', inBlock)]],
  ['resources/read', ['contents', inHolder]],
]);

export function exposeResultUris(server: string, method: string, result: RawObject): RawObject {
  const [field, expose] = PLACES.get(method) ?? [];
  const list = field ? result.bytes(field) : undefined;
  if (!field || !expose || !list?.includes('uri"') || !isArray(list)) return result;
  const elements = elementsOf(list);
  const exposed = elements.map((bytes) =>
    bytes[0] === OPEN_OBJECT ? expose(server, RawObject.scan(bytes)) : undefined,
  );
  if (!exposed.some(Boolean)) return result;
  const parts = elements.flatMap((bytes, at): Part[] => [at === 0 ? '[' : ',', ...(exposed[at]?.parts() ?? [bytes])]);
  return result.with({ [field]: joinParts([...parts, ']']) });
}

export function exposeNoticeUri(server: string, notice: Notice): Notice {
  const { uri } = notice.params;
  return typeof uri === 'string' ? { ...notice, params: { ...notice.params, uri: exposedUri(server, uri) } } : notice;
}
