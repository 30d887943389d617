// The services in the .proto files, and the shapes of their messages.
import { fileURLToPath } from 'node:url';
import type { MethodDefinition } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import type { JsonObject } from '../../json/exact.ts';
import type { User } from '../../routes/person.ts';
import type { Annotations } from '../../routes/rules/annotations.ts';
import type { Match } from '../../routes/rules/rules.ts';

/** This is above the gateway's limit on a message, to leave room for what a rewrite adds. */
export const MAX_PAYLOAD_BYTES = 64 * 1024 * 1024;
export const MAX_MESSAGE_BYTES = MAX_PAYLOAD_BYTES + 4 * 1024 * 1024;

/** How long the sidecar holds a check whose policy it does not have yet. */
export const POLICY_WAIT_MS = 2000;

export const EXT_MCP_SERVICE = 'agentgateway.dev.ext_mcp.ExtMcp';

interface Value {
  nullValue?: 'NULL_VALUE';
  numberValue?: number;
  stringValue?: string;
  boolValue?: boolean;
  structValue?: Struct;
  listValue?: { values?: Value[] };
}

export interface Struct {
  fields?: Record<string, Value>;
}

export interface McpHeader {
  key?: string;
  value?: Buffer;
}

export interface HeaderMutation {
  set?: McpHeader[];
  remove?: string[];
}

/** An McpRequest or an McpResponse. A field that has its default value is absent. */
export interface McpMessage {
  serviceNames?: string[];
  method?: string;
  metadataContext?: Struct;
  mcpRequest?: Buffer;
  mcpResponse?: Buffer;
  headers?: McpHeader[];
}

/** An McpRequestResult or an McpResponseResult. */
export interface McpResult {
  pass?: JsonObject;
  mutated?: Buffer;
  error?: { code?: string; reason?: string; mcpError?: Buffer };
  headerMutation?: HeaderMutation;
  metadata?: Struct;
}

export interface CheckRequest {
  id: number;
  server: string;
  policyKey: string;
  sharedKey?: string;
  annotations?: Annotations;
  method: string;
  isResult?: boolean;
  payload?: Buffer;
  workspace?: string;
  callerHost?: string;
  /** An empty field is absent. */
  user?: Partial<User>;
  traceparent?: string;
  cutMark?: string;
}

export type Verdict =
  | { kind: 'pass'; asks?: Match[] }
  | { kind: 'mutated'; payload: Buffer; by: string; asks?: Match[] }
  | { kind: 'denied'; by: string; message: string };

/** Only a request with a `cutMark` can go without a verdict. */
export type Judgement = Verdict | { kind: 'abridged' };
export type Reply = Judgement | { kind: 'unknown' };
export type Answer = Reply & { id: number };

export interface CheckRequests {
  requests?: CheckRequest[];
}

export interface Answers {
  answers?: Answer[];
}

export interface HealthRequest {
  service?: string;
}

export interface HealthResponse {
  status: 'SERVING' | 'NOT_SERVING' | 'SERVICE_UNKNOWN';
}

// The build copies these files beside the bundle.
const files = ['ext_mcp', 'checks', 'health'].map((name) => fileURLToPath(new URL(`${name}.proto`, import.meta.url)));
const definitions = loadSync(files, { enums: String });

export const extMcp = definitions[EXT_MCP_SERVICE] as unknown as Record<
  'CheckRequest' | 'CheckResponse',
  MethodDefinition<McpMessage, McpResult>
>;

export const checks = definitions['cortex.guardrails.v1.Checks'] as unknown as {
  Stream: MethodDefinition<CheckRequests, Answers>;
};

export const health = definitions['grpc.health.v1.Health'] as unknown as Record<
  'Check' | 'Watch',
  MethodDefinition<HealthRequest, HealthResponse>
>;
