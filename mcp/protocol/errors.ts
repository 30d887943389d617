// JSON-RPC's error codes, MCP's and Cortex's own.
import { isObject, type JsonObject } from '../../json/exact.ts';

export const CODE = {
  parse: -32_700,
  invalidRequest: -32_600,
  methodNotFound: -32_601,
  invalidParams: -32_602,
  internal: -32_603,
  legacyResourceNotFound: -32_002,
  legacyUrlElicitation: -32_042,
  headerMismatch: -32_020,
  missingCapability: -32_021,
  unsupportedVersion: -32_022,
  // Cortex's own codes stay outside the range that JSON-RPC and MCP reserve.
  unavailable: -31_001,
  timeout: -31_002,
  overloaded: -31_003,
  denied: -31_004,
  cancelled: -31_005,
  unauthorized: -31_006,
  noSession: -31_007,
  rateLimited: -31_008,
} as const;

/** An error that goes to the caller as it is. */
export class RpcError extends Error {
  readonly code: number;
  readonly data: unknown;
  /** Set for a legacy server's own error, which a legacy client gets with no translation. */
  fromLegacy?: boolean;

  constructor(code: number, message: string, data?: unknown) {
    super(message);
    this.code = code;
    this.data = data;
  }

  static fromWire(error: unknown): RpcError {
    const { code, message, data } = isObject(error) ? error : ({} as JsonObject);
    const text = typeof message === 'string' ? message : 'an error with no message';
    return new RpcError(Number.isInteger(code) ? (code as number) : CODE.internal, text, data);
  }

  static from(error: unknown): RpcError {
    if (error instanceof RpcError) return error;
    return new RpcError(CODE.internal, `Internal error: ${error instanceof Error ? error.message : String(error)}`);
  }

  toJSON(): JsonObject {
    return { code: this.code, message: this.message, data: this.data };
  }
}

/** A request that is turned away before it is served, with an HTTP status of its own. */
export class Refusal extends RpcError {
  readonly status: number;
  readonly headers: Record<string, string>;

  constructor(status: number, code: number, message: string, headers: Record<string, string> = {}) {
    super(code, message);
    this.status = status;
    this.headers = headers;
  }
}

/** Quotes a caller's text for an error message, and cuts it short if it is long. */
export const quoted = (text: string): string => JSON.stringify(text.length > 200 ? `${text.slice(0, 200)}…` : text);

export const invalidParams = (message: string, data?: unknown): RpcError =>
  new RpcError(CODE.invalidParams, message, data);

export const methodNotFound = (method: string): RpcError =>
  new RpcError(CODE.methodNotFound, `Method not found: ${quoted(method)}`);
