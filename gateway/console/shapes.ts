// What the console's API answers. The web app and the command read these too.
import type { Denial } from '../../routes/egress.ts';

export const CONSOLE_PATH = '/console/';
export const API_PATH = `${CONSOLE_PATH}api`;

export interface Session {
  /** Absent for a workspace's token, and for the user of `cortex dev`. */
  person?: string;
  workspaces: string[];
  isAdmin: boolean;
  /** Whether this is `cortex dev`, which keeps the arguments and results of calls. */
  isLocal: boolean;
}

/** The answer to a request with no credential. */
export interface Ways {
  ways: ('login' | 'token' | 'link')[];
}

export interface ServerSummary {
  name: string;
  state: 'ready' | 'starting' | 'asleep' | 'failing' | 'needs login' | 'withheld' | 'left out';
  cause?: string;
  /** Under `cortex dev`, the folder that the server belongs to. */
  project?: string;
  tools: number;
  /** The size of the tools' definitions as JSON, all of which an agent puts before its model. */
  bytes: number;
}

export interface Tool {
  /** As /mcp shows it. */
  name: string;
  description?: string;
  inputSchema: unknown;
  bytes: number;
}

/** One entry that is not as the pin approved it. A side is absent where the entry is new or gone. */
export interface Difference {
  kind: string;
  name: string;
  approved?: Record<string, unknown>;
  present?: Record<string, unknown>;
}

export interface BrokenPin {
  /** The pin that would approve what the server has now. */
  digest: string;
  differences: Difference[];
  /** The kinds of text whose approved form Cortex has never seen. All their entries are shown as new. */
  unknown: string[];
}

export interface ServerDetail extends ServerSummary {
  definitions: Tool[];
  /** These two are for admins. */
  output?: string[];
  pin?: BrokenPin;
}

/** The fields of the call's audit line. `outcome` is absent while it runs. */
export interface CallSummary {
  id: string;
  at: number;
  person?: string;
  client?: string;
  workspace: string;
  method: string;
  server?: string;
  tool?: string;
  prompt?: string;
  by?: string;
  decidedBy?: string;
  outcome?: string;
  errorType?: string;
  cause?: string;
  durationMs: number;
}

export interface CallFilter {
  server?: string;
  outcome?: 'ok' | 'failed' | 'denied';
  /** Found in the tool, the person, the workspace or the client. */
  text?: string;
}

export interface Calls {
  calls: CallSummary[];
  /** The number of replicas that did not answer, and whose calls are missing. */
  silent: number;
}

export interface Denials {
  denials: Denial[];
  /** The number of the egress proxy's replicas that did not answer. */
  silent: number;
}

/** JSON text, cut short if `isCut`. */
export interface Payload {
  text: string;
  isCut: boolean;
}

export interface CallDetail {
  call: CallSummary;
  arguments?: Payload;
  answer?: Payload;
}

export interface Connection {
  server: string;
  connected: boolean;
  link: string;
}

export interface ClientConfig {
  client: string;
  file: string;
  text: string;
}

export interface WaitingCall {
  id: string;
  person?: string;
  workspace: string;
  /** Under `cortex dev`, the folder of the window that calls. */
  project?: string;
  server: string;
  tool: string;
  /** As JSON, whole, and as the server will get them. */
  arguments: string;
  needs: { by: string; message: string; approvers?: { groups?: string[]; emails?: string[] }; approvedBy?: string }[];
  expiresAt: number;
  mayDecide: boolean;
}

/** What the rules would decide of a call. The processors stand before them, and were not asked. */
export interface DryRun {
  decision: 'allowed' | 'denied' | 'needs approval';
  rules: { by: string; message: string }[];
  processors: string[];
}
