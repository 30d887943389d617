// One upstream served as it is, with no grants and no renaming: by the adapter, and by a replica to the others.
import type { IncomingHttpHeaders } from 'node:http';
import type { JsonObject } from '../json/exact.ts';
import { RawObject } from '../json/raw.ts';
import { CORTEX_INFO, objectAt, type Description, type Notification, type Service } from './protocol/call.ts';
import { invalidParams, methodNotFound } from './protocol/errors.ts';
import type { Caller } from './server/caller.ts';
import type { Listing } from './client/catalogue/listing.ts';
import { changeMethodOf, type ListKind } from './protocol/lists.ts';
import type { Upstream } from './client/upstream.ts';
import { kindListedBy } from './protocol/methods.ts';
import { RELAY } from './protocol/versions.ts';

/** What a front can offer of a server's capabilities. Cortex notices changes itself, and routes no tasks. */
export function offeredCapabilities(all: JsonObject[]): JsonObject {
  const any = (name: string): boolean => all.some((capabilities) => objectAt(capabilities, name));
  const subscribe = all.some((capabilities) => objectAt(capabilities, 'resources')?.subscribe === true);
  return {
    tools: any('tools') ? { listChanged: true } : undefined,
    prompts: any('prompts') ? { listChanged: true } : undefined,
    resources: any('resources') ? { listChanged: true, subscribe } : undefined,
    completions: any('completions') ? {} : undefined,
    logging: any('logging') ? {} : undefined,
  };
}

/** Cortex gives every list whole, so no cursor can be one of its own. */
export function refuseCursor({ cursor }: JsonObject): void {
  if (cursor !== undefined && cursor !== null && cursor !== '') throw invalidParams('The cursor is not valid here');
}

const results = new WeakMap<Listing, RawObject>();

function listResult(kind: ListKind, listing: Listing): RawObject {
  if (listing.entries.size === 0) return RawObject.of({ [kind]: [] });
  const result = results.get(listing) ?? RawObject.of({ [kind]: Buffer.from(JSON.stringify(listing)) });
  results.set(listing, result);
  return result;
}

const descriptions = new WeakMap<Description, Description>();

function describeRelay(own: Description | undefined): Description {
  if (!own) return { protocolVersion: '', serverInfo: CORTEX_INFO, capabilities: {} };
  if (descriptions.has(own)) return descriptions.get(own) as Description;
  const experimental = { [RELAY.capability]: { protocolVersion: own.protocolVersion } };
  const description = { ...own, capabilities: { ...offeredCapabilities([own.capabilities]), experimental } };
  descriptions.set(own, description);
  return description;
}

function tagged({ method, params }: Notification, owner: string | undefined): Notification {
  return { method, params: { ...params, _meta: { ...objectAt(params, '_meta'), [RELAY.owner]: owner } } };
}

function relayService(upstream: Upstream, owner: string, headers: IncomingHttpHeaders): Service {
  const header = (name: string): string | undefined => headers[name]?.toString().slice(0, 128);
  const { catalogue } = upstream;
  return {
    describe: () => describeRelay(catalogue.description),
    tool: (name) => catalogue.list('tools', owner).entries.get(name),

    async call(call) {
      const kind = kindListedBy(call.method);
      if (call.method.startsWith('tasks/')) throw methodNotFound(call.method);
      const ownerUid = header(RELAY.headers.ownerUid);
      if (call.method === RELAY.release) {
        upstream.release(owner, ownerUid);
        return RawObject.empty;
      }
      if (!kind) {
        const clientId = header(RELAY.headers.clientId) ?? call.clientId;
        return upstream.call(
          { ...call, owner, ownerUid, clientId, lastSession: header(RELAY.headers.lastSession) },
          true,
        );
      }
      refuseCursor(call.params);
      return listResult(kind, catalogue.list(kind, owner));
    },

    watch(deliver, everyone) {
      // A gateway that has only now begun to listen has missed these.
      for (const [other, kind] of everyone ? catalogue.variations() : []) {
        deliver(tagged({ method: changeMethodOf(kind), params: {} }, other));
      }
      const unwatch = upstream.watch(({ owner: concerned, notification, fromPeer }) => {
        if (fromPeer) return;
        if (everyone) deliver(tagged(notification, concerned));
        else if (concerned === undefined || concerned === owner) deliver(notification);
      });
      if (!everyone) return unwatch;
      const unwatchSessions = upstream.continuity.watch(({ owner: concerned, ...params }) =>
        deliver(tagged({ method: RELAY.session, params }, concerned)),
      );
      return () => {
        unwatch();
        unwatchSessions();
      };
    },
  };
}

/** For a caller that has shown the credential, and may therefore say whom it calls for. */
export function relayCaller(upstream: Upstream, owner: string, headers: IncomingHttpHeaders): Caller {
  const service = relayService(upstream, owner, headers);
  return { quotaKey: owner, identity: `${upstream.name} ${owner}`, service, admitted: () => true };
}
