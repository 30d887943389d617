// Leaves out the resources that were not granted, since a read or a subscription can bring others than the one it named.
import { joinParts } from '../../../json/parts.ts';
import { RawObject } from '../../../json/raw.ts';
import { OPEN_OBJECT, elementsOf, isArray } from '../../../json/scan.ts';
import type { Filter } from '../context.ts';

function withContents(result: RawObject, passes: (uri: string) => boolean): RawObject {
  const list = result.bytes('contents');
  if (!list || !isArray(list)) return result;
  const all = elementsOf(list);
  const kept = all.filter((one) => one[0] === OPEN_OBJECT && passes(String(RawObject.scan(one).get('uri'))));
  if (kept.length === all.length) return result;
  return result.with({ contents: joinParts(['[', ...kept.flatMap((one) => [',', one]).slice(1), ']']) });
}

export const grantedResources: Filter = ({ granted, backend, subject, call }, next) => {
  const { method, notify } = call;
  if (method === 'resources/subscribe') {
    // A subscription outlives the grant that it began with, so each event is checked against the present one.
    call.notify = (event) => {
      const { uri = subject.name } = event.params;
      if (granted.backend(backend.name) === backend && granted.reads(backend, String(uri))) notify(event);
    };
  }
  const uris = method === 'resources/read' ? granted.filtersOf(backend)?.uris : undefined;
  if (uris?.open !== false) return next();
  return next().then((result) => withContents(result, (uri) => granted.reads(backend, uri)));
};
