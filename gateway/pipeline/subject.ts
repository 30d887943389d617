// The tool, prompt or resource that a call names, and whether the caller was granted it.
import { isObject, type JsonObject } from '../../json/exact.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { CODE, RpcError, invalidParams, methodNotFound, quoted } from '../../mcp/protocol/errors.ts';
import type { ListKind } from '../../mcp/protocol/lists.ts';
import { methodOf } from '../../mcp/protocol/methods.ts';
import type { Backend } from '../backends/backend.ts';
import type { GrantedCatalogue } from '../catalogue/granted.ts';
import { splitUri } from '../catalogue/names.ts';

export interface Subject {
  kind: ListKind;
  name: string;
  /** The params of a completion. */
  completion?: JsonObject;
  /** Gives the call's params with another name for the subject. */
  renamed: (name: string) => JsonObject;
}

const CHECKED_KEYS = ['name', 'arguments', 'uri', 'ref', 'type', 'taskId'];
const BY_LOWER_CASE = new Map(CHECKED_KEYS.map((key) => [key.toLowerCase(), key]));

/** A server written in Go reads "Name" as "name", and would act on a value that no filter has checked. */
function refuseOtherCases(holder: JsonObject): void {
  for (const key in holder) {
    const meant = CHECKED_KEYS.includes(key) ? undefined : BY_LOWER_CASE.get(key.toUpperCase().toLowerCase());
    if (meant) throw invalidParams(`The parameter ${quoted(key)} must be written "${meant}"`);
  }
}

function subjectIn(holder: JsonObject, kind: ListKind): Subject {
  const field = kind === 'resources' ? 'uri' : 'name';
  const name = holder[field];
  refuseOtherCases(holder);
  if (typeof name !== 'string') throw invalidParams(`"${field}" must be a string`);
  if (!isObject(holder.arguments ?? {})) throw invalidParams('"arguments" must be an object');
  return { kind, name, renamed: (to) => (to === name ? holder : { ...holder, [field]: to }) };
}

export function subjectOf(method: string, params: JsonObject, toolOfTask?: string): Subject {
  if (toolOfTask !== undefined) {
    refuseOtherCases(params);
    return { kind: 'tools', name: toolOfTask, renamed: () => params };
  }
  const { kind, subject } = methodOf(method);
  if (!subject) throw methodNotFound(method);
  if (kind) return subjectIn(params, kind);
  refuseOtherCases(params);
  const ref = objectAt(params, subject) ?? {};
  const named = subjectIn(ref, ref.type === 'ref/prompt' ? 'prompts' : 'resources');
  return { ...named, completion: params, renamed: (to) => ({ ...params, ref: named.renamed(to) }) };
}

/** The granted backend that the caller's name for the subject leads to. */
export const backendOf = (granted: GrantedCatalogue, { kind, name }: Subject): Backend | undefined =>
  kind === 'resources' ? granted.backend(granted.only ?? splitUri(name).server) : granted.backendNamedBy(name);

/** The subject must have the backend's own name. */
export function isGranted(granted: GrantedCatalogue, backend: Backend, { kind, name, completion }: Subject): boolean {
  if (kind !== 'resources') return granted.findOwn(backend, kind, name) !== undefined;
  return completion ? granted.completes(backend, name, completion) : granted.reads(backend, name);
}

/** The same answer is given for what does not exist and for what is not granted, so that a caller cannot tell which. */
export class NotFound extends RpcError {
  readonly subject: Subject;

  constructor(subject: Subject) {
    const { kind, name } = subject;
    const message = kind === 'resources' ? 'Resource not found' : `Unknown ${kind.slice(0, -1)}`;
    super(CODE.invalidParams, `${message}: ${quoted(name)}`, kind === 'resources' ? { uri: name } : undefined);
    this.subject = subject;
  }
}
