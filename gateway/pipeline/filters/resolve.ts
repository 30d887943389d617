// Which server a call is for, and the call as that server names things.
import { isObject, type JsonObject } from '../../../json/exact.ts';
import { objectAt, type Call } from '../../../mcp/protocol/call.ts';
import { CODE, RpcError, invalidParams, methodNotFound, quoted } from '../../../mcp/protocol/errors.ts';
import { splitUri } from '../../catalogue/names.ts';
import type { Server } from '../../backends/mcp/backend.ts';
import type { GrantedCatalogue } from '../../catalogue/granted.ts';

type Kind = 'tools' | 'prompts' | 'resources';

/** The tool, prompt or resource that a call names. */
export interface Subject {
  kind: Kind;
  name: string;
  /** The params of a completion. */
  completion?: JsonObject;
  renamed(name: string): JsonObject;
}

const KIND_OF = new Map<string, Kind>([
  ['tools/call', 'tools'],
  ['prompts/get', 'prompts'],
  ['resources/read', 'resources'],
  ['resources/subscribe', 'resources'],
]);
const JUDGED_KEYS = ['name', 'arguments', 'uri', 'ref', 'type'];

/** A server written in Go reads "Name" as "name", and would act on a value that nobody here has judged. */
function refuseTwins(holder: JsonObject): void {
  for (const key in holder) {
    if (JUDGED_KEYS.includes(key) || !JUDGED_KEYS.includes(key.toUpperCase().toLowerCase())) continue;
    throw invalidParams(`The parameter ${quoted(key)} must be written in lower case`);
  }
}

function subjectIn(holder: JsonObject, kind: Kind, wrap: (holder: JsonObject) => JsonObject): Subject {
  const field = kind === 'resources' ? 'uri' : 'name';
  const name = holder[field];
  refuseTwins(holder);
  if (typeof name !== 'string') throw invalidParams(`"${field}" must be a string`);
  if (!isObject(holder.arguments ?? {})) throw invalidParams('"arguments" must be an object');
  return { kind, name, renamed: (to) => wrap(to === name ? holder : { ...holder, [field]: to }) };
}

export function subjectOf(method: string, params: JsonObject): Subject {
  const kind = KIND_OF.get(method);
  if (kind) return subjectIn(params, kind, (renamed) => renamed);
  if (method !== 'completion/complete') throw methodNotFound(method);
  refuseTwins(params);
  const ref = objectAt(params, 'ref') ?? {};
  const subject = subjectIn(ref, ref.type === 'ref/prompt' ? 'prompts' : 'resources', (renamed) => ({
    ...params,
    ref: renamed,
  }));
  return { ...subject, completion: params };
}

/** One answer for what does not exist and for what is not granted. */
export class Unknown extends RpcError {
  constructor({ kind, name }: Subject) {
    const noun = kind.slice(0, -1);
    if (kind === 'resources') super(CODE.invalidParams, `Resource not found: ${quoted(name)}`, { uri: name });
    else super(CODE.invalidParams, `Unknown ${noun}: ${quoted(name)}`);
  }
}

export function serverFor(view: GrantedCatalogue, { kind, name }: Subject): Server | undefined {
  return kind === 'resources' ? view.server(view.only ?? splitUri(name).server) : view.serverNamedBy(name);
}

export function ownName(view: GrantedCatalogue, server: Server, subject: Subject): string | undefined {
  const { kind, name } = subject;
  if (kind !== 'resources') return view.find(server, kind, name)?.name;
  if (!server.upstream.catalogue.description?.capabilities.resources) return undefined;
  const uri = view.federated ? splitUri(name).uri : name;
  return stillGranted(view, server, { ...subject, name: uri }) ? uri : undefined;
}

/** For a call that a processor may have renamed. The subject has the server's own name. */
export function stillGranted(view: GrantedCatalogue, server: Server, { kind, name, completion }: Subject): boolean {
  if (kind !== 'resources') return view.find(server, kind, name, false) !== undefined;
  return completion ? view.completes(server, name, completion) : view.reads(server, name);
}

/** For a name that is not in the catalogue: the server may have announced it a moment ago, or not be read yet. */
export async function ownNameOnceRead(
  view: GrantedCatalogue,
  server: Server,
  subject: Subject,
  call: Call,
): Promise<string> {
  const { upstream } = server;
  await call.cancellation.race(server.serving(call.workspace).upstream.settled(call.workspace));
  const name = ownName(view, server, subject);
  if (name !== undefined) return name;
  if (upstream.catalogue.description) throw new Unknown(subject);
  throw upstream.failure ?? new RpcError(CODE.unavailable, 'it has not answered yet');
}
