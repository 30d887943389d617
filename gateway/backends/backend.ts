// What stands behind the gateway: anything that has a catalogue and answers calls.
import type { RawObject } from '../../json/raw.ts';
import type { Catalogue } from '../../mcp/client/catalogue/catalogue.ts';
import type { UpstreamFailure } from '../../mcp/client/failure.ts';
import type { UpstreamEvent } from '../../mcp/client/upstream.ts';
import { CODE, RpcError } from '../../mcp/protocol/errors.ts';
import type { ServerState } from '../../routes/state.ts';
import type { ServerRoute } from '../../routes/table.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { CombinedCatalogue } from '../catalogue/combined.ts';
import type { Connections } from '../connections/connections.ts';
import type { ServerLogins } from '../connections/server-logins.ts';
import type { CallContext } from '../pipeline/context.ts';

export interface Backend {
  /** Also the prefix of its names at the federated endpoint. */
  readonly name: string;
  /** Its filters, guardrails and timeout. Cortex's own tools have none, since each call that they make has its own. */
  readonly route?: ServerRoute;
  /** What it offers to every caller. */
  readonly catalogue: Catalogue;
  /** Why the last try to read its catalogue failed. */
  readonly failure?: UpstreamFailure;
  /** Set while the first try to read its catalogue is under way, and resolves when that has ended in any way. */
  readonly starting?: Promise<void>;
  /** Whether each of its processes or sessions keeps the roots that it was first given. */
  readonly keepsRoots?: boolean;
  /** Its callers' own logins to it, each with lists of its own. */
  readonly logins?: ServerLogins;
  /** The catalogue that holds the lists which this owner's own session has changed, if that is another one. */
  catalogueOf?(owner: string): Catalogue;
  /** Resolves when the changes that it has announced to this owner are in the catalogue. */
  settled?(owner: string): Promise<void>;
  /** Is told of the entries of its lists that were mended or left out, often more than once. */
  noted?(notes: string[]): void;
  /** Is told that a caller has been shown its tools. */
  listed?(combined: CombinedCatalogue): void;
  /** By now the call has passed every filter, and uses the backend's own names. */
  call(context: CallContext): Promise<RawObject>;
}

/** A backend that an McpServer describes. The registry keeps it in step with its route. */
export interface ServerBackend extends Backend {
  readonly route: ServerRoute;
  readonly health: ServerState['health'];
  update(route: ServerRoute): void;
  /** The part of its state that the operator needs to put it to sleep, to wake it, and to say that it is full. */
  usage(): Pick<ServerState, 'endpoints' | 'busy' | 'waiting' | 'idleMs' | 'full'>;
  /** The last lines that its programs have printed, with their secrets masked. */
  output(): Promise<string[]>;
  /** Ends all that it holds for an owner that was deleted, or a window that has closed. */
  release(owner: string, uid: string | undefined): void;
  /** Ends the processes and sessions of a window that seems to have closed. */
  endSessions(owner: string): void;
  /** Takes no more calls, and resolves when the running ones have ended. */
  retire(): Promise<void>;
  close(): Promise<void>;
}

/** What the registry gives to each backend that it makes. */
export interface BackendHost {
  log: Logger;
  /** The folder in which the default search model is kept. */
  models: string;
  backends: ReadonlyMap<string, ServerBackend>;
  connections: Connections;
  operatorPresent: () => boolean;
  /** Whether this owner is a window that has a stream open here. */
  isOpen: (owner: string) => boolean;
  /** The backend's health, catalogue or usage may have changed. */
  changed: (backend: ServerBackend) => void;
  /** A caller has fetched a task's outcome here, so the task need keep its server awake at no replica. */
  taskEnded: (server: string, taskId: string) => void;
  /** The backend has a list change or a log line that belongs to no call. */
  announce: (backend: ServerBackend, event: UpstreamEvent) => void;
}

/** The catalogue of the owner's login to the backend, or else the one for every caller. */
export const catalogueFor = (backend: Backend, owner: string): Catalogue =>
  backend.logins?.catalogueOf(owner) ?? backend.catalogue;

/** Puts the backend's name into an error of Cortex's own, since a caller of the federated endpoint reaches many. */
export function naming({ name }: Backend, error: unknown): unknown {
  if (!(error instanceof RpcError) || (error.code !== CODE.unavailable && error.code !== CODE.overloaded)) return error;
  const named = new RpcError(error.code, `Server "${name}" is unavailable: ${error.message}`, error.data);
  return Object.assign(named, { cause: error });
}
