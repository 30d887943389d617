// A request as it travels from a client to an upstream. It belongs to neither era.
import { isObject, type JsonObject } from '../../json/exact.ts';
import type { RawObject } from '../../json/raw.ts';
import manifest from '../../package.json' with { type: 'json' };
import { Cancellation } from './cancellation.ts';
import { MODERN_VERSION, EXTENSION } from './versions.ts';

export const CORTEX_INFO = { name: 'cortex', version: manifest.version };

const LOG_LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export const isLogLevel = (level: unknown): level is LogLevel => LOG_LEVELS.includes(level as LogLevel);

/** Whether someone who asked for `wanted` and above gets a line of this level. */
export function wantsLog(wanted: LogLevel | undefined, level: unknown): boolean {
  return wanted !== undefined && LOG_LEVELS.indexOf(level as LogLevel) >= LOG_LEVELS.indexOf(wanted);
}

export interface Notification {
  method: string;
  params: JsonObject;
}

/** A question that a server puts to a client: elicitation, sampling or roots. */
export interface ServerRequest {
  method: string;
  params: JsonObject;
}

export interface Client {
  version: string;
  capabilities: JsonObject;
  info?: unknown;
}

/** What a server is told of its caller, in `_meta` and, over HTTP, in headers. */
export interface Identity {
  meta: JsonObject;
  headers: Record<string, string>;
}

export interface Call {
  method: string;
  /** Without `_meta`. */
  params: JsonObject;
  /** The caller's `_meta`, less the keys of the modern envelope. */
  meta: JsonObject;
  /** The caller's request id, as JSON text. */
  id?: string;
  /**
   * An opaque key for whose state the call may see. Calls with different owners never share a process or a stateful
   * session, unless the server is `shared`. Cortex's own reading of the shared catalogue has no owner.
   */
  owner?: string;
  /** Tells the owner from an earlier or a later one with the same key. It starts with the time of its making. */
  ownerUid?: string;
  /** Set by Cortex alone. It goes with each request, since a session may serve several callers. */
  identity?: Identity;
  /** An opaque key for whose share of memory the reply takes. */
  quotaKey?: string;
  /** The session that last served the owner, as far as the gateway that passed this call on knows. */
  lastSession?: string;
  client: Client;
  /** The same for all calls of one window, such as a legacy session. Without it, each call may be anyone's. */
  clientId?: string;
  /** The roots of the window that is the owner. */
  roots?: unknown[];
  /** The folder that this window works in, if it has named one. */
  folder?: string;
  logLevel?: LogLevel;
  cancellation: Cancellation;
  /** Progress, log lines and, for a subscription, its events. */
  notify: (notification: Notification) => void;
  /** Absent where the caller cannot be asked anything. */
  ask?: (question: ServerRequest, withdrawn: Cancellation) => Promise<unknown>;
  /** The definition of the tool that is called, which says what to mirror in HTTP headers. */
  tool?: JsonObject;
  /** Set by Cortex alone, for a call that is to be judged and never sent. */
  dryRun?: boolean;
  /** Set by Cortex alone: the `task` parameter with which a legacy server is asked to make a task. */
  asTask?: JsonObject;
  headers?: { set: Record<string, string>; remove: string[] };
}

export interface Description {
  protocolVersion: string;
  serverInfo: JsonObject;
  capabilities: JsonObject;
  instructions?: string;
}

export interface Listener {
  clientId?: string;
  /** Set for a gateway that listens to a relay, for the events of every owner. */
  everyone?: boolean;
}

/** What the HTTP server serves to one caller at one path. */
export interface Service {
  describe(): Description;
  /** A handshake waits for this, if there is any, because a client hears the description only once. */
  described?(): Promise<unknown> | undefined;
  /** `resources/subscribe` answers once the server has the subscription, and then notifies until its call is cancelled. */
  call(call: Call): Promise<RawObject>;
  tool(name: string): JsonObject | undefined;
  /** Delivers list changes and log lines that belong to no call, until `until` is cancelled. */
  watch(deliver: (notification: Notification) => void, until: Cancellation, listener: Listener): void;
  rootsChanged?(clientId: string): void;
  /** The client has ended its session. */
  leave?(clientId: string): void;
}

export const isLegacy = ({ version }: Client): boolean => version !== MODERN_VERSION;

/** All that a client can do. Lists depend on this, so every session that several clients may use declares the same. */
export const ALL_CLIENT_CAPABILITIES = {
  elicitation: { form: {}, url: {} },
  sampling: { tools: {} },
  roots: {},
  extensions: { [EXTENSION.apps]: { mimeTypes: ['text/html;profile=mcp-app'] } },
};

/** A request of Cortex's own. */
export function ownCall(method: string, params: JsonObject, rest: Partial<Call> = {}): Call {
  const client = { version: MODERN_VERSION, capabilities: ALL_CLIENT_CAPABILITIES, info: CORTEX_INFO };
  const cancellation = new Cancellation();
  return { method, params, meta: {}, client, cancellation, notify: () => {}, ...rest };
}

export const objectAt = (value: unknown, key: string): JsonObject | undefined =>
  isObject(value) && isObject(value[key]) ? value[key] : undefined;

/** The capability that a client lacks to answer this question, in the shape of `requiredCapabilities`. */
export function lackedCapability(capabilities: JsonObject, { method, params }: ServerRequest): JsonObject | undefined {
  const [name = ''] = method.split('/');
  const declared = objectAt(capabilities, name);
  const feature = neededFeature(name, params);
  // An empty `elicitation` predates its modes, and means forms.
  const implied = feature === 'form' && !declared?.url;
  if (declared && (!feature || implied || declared[feature])) return undefined;
  return { [name]: feature && (declared || feature !== 'form') ? { [feature]: {} } : {} };
}

function neededFeature(capability: string, params: JsonObject): string | undefined {
  if (capability === 'elicitation') return params.mode === 'url' ? 'url' : 'form';
  return capability === 'sampling' && params.tools ? 'tools' : undefined;
}
