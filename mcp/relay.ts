// One upstream served as it is, with no grants and no renaming: by the adapter, and by a replica to the others.
import type { IncomingHttpHeaders } from 'node:http';
import { isObject, type JsonObject } from '../json/exact.ts';
import { RawObject } from '../json/raw.ts';
import { objectAt, type Description, type Identity, type Notification, type Service } from './protocol/call.ts';
import { invalidParams } from './protocol/errors.ts';
import type { Caller } from './server/caller.ts';
import type { Listing } from './client/catalogue/listing.ts';
import { changeMethodOf, type ListKind } from './protocol/lists.ts';
import type { Upstream } from './client/upstream.ts';
import { kindListedBy } from './protocol/methods.ts';
import { memberOwner, windowOwner } from './protocol/owner.ts';
import { RELAY } from './protocol/versions.ts';
import { hasLegacyTasks, withTasks } from './tasks/shapes.ts';

/** What Cortex can offer of a server's capabilities. It notices changes itself, and gives tasks their modern form. */
export function offeredCapabilities(own: JsonObject): JsonObject {
  const subscribe = objectAt(own, 'resources')?.subscribe === true;
  const changing = { listChanged: true };
  const offered = {
    tools: changing,
    prompts: changing,
    resources: { ...changing, subscribe },
    completions: {},
    logging: {},
  };
  const { extensions, experimental } = hasLegacyTasks(own) ? withTasks(own) : own;
  const core = Object.entries(offered).filter(([name]) => objectAt(own, name));
  return { ...Object.fromEntries(core), extensions, experimental };
}

/** Cortex gives every list whole, so no cursor can be one of its own. */
export function refuseCursor({ cursor }: JsonObject): void {
  if (cursor !== undefined && cursor !== null && cursor !== '') throw invalidParams('The cursor is not valid here');
}

const results = new WeakMap<Listing, RawObject>();

function listResult(kind: ListKind, listing: Listing): RawObject {
  const _meta = listing.notes.length > 0 ? { [RELAY.notes]: listing.notes } : undefined;
  if (listing.entries.size === 0) return RawObject.of({ [kind]: [], _meta });
  return results.getOrInsertComputed(listing, () =>
    RawObject.of({ [kind]: Buffer.from(JSON.stringify(listing)), _meta }),
  );
}

const descriptions = new WeakMap<Description, Description>();

function describeRelay(own: Description): Description {
  const mark = { [RELAY.capability]: { protocolVersion: own.protocolVersion } };
  const experimental = { ...objectAt(own.capabilities, 'experimental'), ...mark };
  return { ...own, capabilities: { ...offeredCapabilities(own.capabilities), experimental } };
}

/** For a caller that has shown the credential, and may therefore say whom it calls for. */
export function relayCaller(upstream: Upstream, group: string, headers: IncomingHttpHeaders): Caller | undefined {
  const header = (name: string): string | undefined => headers[name]?.toString().slice(0, 128);
  const [member, window] = [header(RELAY.headers.member), header(RELAY.headers.window)];
  const base = member ? memberOwner(group, member) : group;
  const owner = window ? windowOwner(base, window) : base;
  const { catalogue } = upstream;
  const { description } = catalogue;
  if (!description) return undefined;
  const service: Service = {
    describe: () => descriptions.getOrInsertComputed(description, describeRelay),
    tool: (name) => catalogue.list('tools', owner).entries.get(name),

    async call(call) {
      const kind = kindListedBy(call.method);
      const [ownerUid, lastSession] = [header(RELAY.headers.ownerUid), header(RELAY.headers.lastSession)];
      if (call.method === RELAY.release) {
        upstream.release(owner, ownerUid);
        return RawObject.empty;
      }
      if (!kind) {
        const clientId = header(RELAY.headers.clientId) ?? call.clientId;
        const client = { ...call.client, version: header(RELAY.headers.clientVersion) ?? call.client.version };
        const { [RELAY.roots]: given, [RELAY.identity]: told, ...meta } = call.meta;
        const roots = Array.isArray(given) ? given : undefined;
        const identity = isObject(told) ? (told as unknown as Identity) : undefined;
        return upstream.call({ ...call, meta, identity, owner, ownerUid, client, clientId, roots, lastSession }, true);
      }
      refuseCursor(call.params);
      return listResult(kind, catalogue.list(kind, owner));
    },

    watch(deliver, until, { everyone }) {
      const tell = (concerned: string | undefined, { method, params }: Notification): void =>
        deliver({ method, params: { ...params, _meta: { ...objectAt(params, '_meta'), [RELAY.owner]: concerned } } });
      const unwatch = upstream.watch(({ owner: concerned, notification, fromPeer }) => {
        if (fromPeer) return;
        if (everyone) tell(concerned, notification);
        else if (concerned === undefined || concerned === owner) deliver(notification);
      });
      until.on(unwatch);
      if (!everyone) return;
      // A gateway that has only now begun to listen has missed the changes to owners' own lists.
      for (const [other, kind] of catalogue.variations()) tell(other, { method: changeMethodOf(kind), params: {} });
      const { continuity } = upstream;
      until.on(continuity.watch(({ owner: other, ...params }) => tell(other, { method: RELAY.session, params })));
    },
  };
  return { quotaKey: base, identity: `${upstream.name} ${base}`, service, admitted: () => true };
}
