// How a call is written for a server of each era.
import type { JsonObject } from '../../../json/exact.ts';
import type { Call } from '../../protocol/call.ts';
import { encodeRequest } from '../../protocol/encode.ts';
import { invalidParams } from '../../protocol/errors.ts';
import { mirrorHeaders } from '../../protocol/header-mirroring.ts';
import { memberOf, windowOf } from '../../protocol/owner.ts';
import { META, MODERN_VERSION, RELAY } from '../../protocol/versions.ts';
import type { Outgoing, Sender } from '../transport/transport.ts';

interface Peer {
  /** Undefined for `initialize`, which agrees a legacy version. */
  version: string | undefined;
  owner: string | undefined;
  isRelay: boolean;
}

export function writeCall(call: Call, id: number, { version, owner, isRelay }: Peer): Outgoing {
  const meta = { ...call.meta };
  // Callers choose their tokens freely, but ids are unique on a connection.
  if (meta.progressToken !== undefined) meta.progressToken = id;
  const params: JsonObject = { ...call.params, task: isRelay ? call.params.task : call.asTask, _meta: meta };
  const headers: Sender['headers'] = { 'mcp-protocol-version': version };
  if (isRelay) {
    headers[RELAY.headers.ownerUid] = call.ownerUid;
    headers[RELAY.headers.member] = memberOf(call.owner);
    headers[RELAY.headers.window] = windowOf(call.owner);
    headers[RELAY.headers.clientId] = call.clientId;
    headers[RELAY.headers.clientVersion] = call.client.version;
    headers[RELAY.headers.lastSession] = call.lastSession;
    meta[RELAY.roots] = call.roots;
    // This also removes what a caller has put under the key.
    meta[RELAY.identity] = call.identity;
  } else if (call.identity) {
    Object.assign(meta, call.identity.meta);
    Object.assign(headers, call.identity.headers);
  }

  if (version === MODERN_VERSION) {
    meta[META.version] = version;
    meta[META.capabilities] = call.client.capabilities;
    meta[META.clientInfo] = call.client.info;
    meta[META.logLevel] = call.logLevel;
    Object.assign(headers, mirrorHeaders(call.method, call.params, call.tool));
  } else {
    // A legacy server makes no state, so this one names a suspended call that is gone. Sending it would run the call again.
    if (params.requestState !== undefined) {
      throw invalidParams('The requestState is unknown or has expired; the call that it belonged to was cancelled');
    }
    params.inputResponses = undefined;
    if (Object.keys(meta).length === 0) params._meta = undefined;
  }

  const body = encodeRequest(id, { method: call.method, params });
  const outgoing = { id, body, headers, owner: call.owner ?? owner, ownerUid: call.ownerUid, quotaKey: call.quotaKey };
  if (!call.headers) return outgoing;
  const removed = Object.fromEntries(call.headers.remove.map((name) => [name, undefined]));
  return { ...outgoing, headers: { ...call.headers.set, ...removed, ...headers } };
}
