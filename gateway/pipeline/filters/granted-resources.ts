// A read may answer with other resources than the one that it named, and so may a subscription's events.
import { joinParts } from '../../../json/parts.ts';
import { RawObject } from '../../../json/raw.ts';
import { OPEN_OBJECT, elementsOf, isArray } from '../../../json/scan.ts';
import type { Call, Notification } from '../../../mcp/protocol/call.ts';
import { splitUri } from '../../catalogue/names.ts';
import type { GrantedCatalogue } from '../../catalogue/granted.ts';

function withContents(result: RawObject, passes: (uri: string) => boolean): RawObject {
  const list = result.bytes('contents');
  if (!list || !isArray(list)) return result;
  const all = elementsOf(list);
  const kept = all.filter((one) => one[0] === OPEN_OBJECT && passes(String(RawObject.scan(one).get('uri'))));
  if (kept.length === all.length) return result;
  return result.with({ contents: joinParts(['[', ...kept.flatMap((one) => [',', one]).slice(1), ']']) });
}

/** Makes the call, and leaves the resources that the workspace was not granted out of what comes back. */
export function withGrantedResources(
  view: GrantedCatalogue,
  call: Call,
  next: (call: Call) => Promise<RawObject>,
): Promise<RawObject> {
  if (call.method !== 'resources/read' && call.method !== 'resources/subscribe') return next(call);
  const { uri: asked } = call.params;
  const server = typeof asked === 'string' ? view.server(view.only ?? splitUri(asked).server) : undefined;
  if (!server) return next(call);
  const own = (uri: string): string => (view.federated ? splitUri(uri).uri : uri);

  if (call.method === 'resources/read') {
    const uris = view.uris(server);
    return uris?.open === false
      ? next(call).then((result) => withContents(result, (uri) => uris.passes(own(uri))))
      : next(call);
  }
  // A subscription outlives the grant that it began with, so each event is judged by the present one.
  const notify = (notification: Notification): void => {
    const { uri = asked } = notification.params;
    if (view.reads(server, own(String(uri)))) call.notify(notification);
  };
  return next({ ...call, notify });
}
