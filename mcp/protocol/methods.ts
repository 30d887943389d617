// One row for each method that is answered from a catalogue or passed on to a server.
import type { JsonObject } from '../../json/exact.ts';
import { LISTS, LIST_KINDS, type ListKind } from './lists.ts';

export interface Method {
  /** The kind of thing that the method lists or acts on. A completion's `ref` says this for itself. */
  kind?: ListKind;
  /** The parameter that names what the method acts on. A list has none. */
  subject?: 'name' | 'uri' | 'ref' | 'taskId';
  /** Whether the modern era repeats the subject in the header `Mcp-Name`. */
  mirrored?: true;
  /** The list in the result whose elements can hold URIs. */
  uris?: 'content' | 'messages' | 'contents';
  /** Whether the method only reads, so that it may be sent again when nobody knows whether it arrived. */
  repeatable?: true;
  /** Whether the modern era gives its result cache hints. */
  cacheable?: true;
  /** Whether the modern era lets it be answered with a question. */
  mayAsk?: true;
}

const TOOL_CALL = 'tools/call';

const METHODS = new Map<string, Method>([
  [TOOL_CALL, { kind: 'tools', subject: 'name', mirrored: true, uris: 'content', mayAsk: true }],
  [
    'prompts/get',
    { kind: 'prompts', subject: 'name', mirrored: true, uris: 'messages', repeatable: true, mayAsk: true },
  ],
  [
    'resources/read',
    {
      kind: 'resources',
      subject: 'uri',
      mirrored: true,
      uris: 'contents',
      repeatable: true,
      cacheable: true,
      mayAsk: true,
    },
  ],
  ['resources/subscribe', { kind: 'resources', subject: 'uri', repeatable: true }],
  ['completion/complete', { subject: 'ref', repeatable: true }],
  ['tasks/get', { subject: 'taskId', mirrored: true, repeatable: true }],
  ['tasks/update', { subject: 'taskId', mirrored: true }],
  ['tasks/cancel', { subject: 'taskId', mirrored: true }],
  ['server/discover', { cacheable: true }],
  ...LIST_KINDS.map((kind): [string, Method] => [LISTS[kind].method, { kind, repeatable: true, cacheable: true }]),
]);

/** A method that has no row has no property either, so it is never repeated. */
export const methodOf = (name: string): Method => METHODS.get(name) ?? {};

export const isToolCall = ({ method }: { method: string }): boolean => method === TOOL_CALL;

/** The specification's own methods, with Cortex's own, in any spelling that a server might take for theirs. */
const RESERVED =
  /^(notifications\/)?(tools|prompts|resources|completion|logging|tasks|subscriptions|server|sampling|elicitation|roots|dev\.cortex|initialized?|ping|message|progress|cancelled)(\/|$)/iu;

/** Whether a request or a notification belongs to an extension that Cortex does not know. */
export const isExtension = (method: string): boolean => !METHODS.has(method) && !RESERVED.test(method);

export const isTaskRequest = ({ method }: { method: string }): boolean => methodOf(method).subject === 'taskId';

export function kindListedBy(method: string): ListKind | undefined {
  const { kind, subject } = methodOf(method);
  return subject ? undefined : kind;
}

/** The tool, prompt, resource or task that a request names in `Mcp-Name`. */
export function mirroredName(method: string, params: JsonObject): unknown {
  const { subject, mirrored } = methodOf(method);
  return mirrored && subject && params[subject];
}
