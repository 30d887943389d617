// A server may quote the token that it was sent, as in the report of an API's refusal. The caller must not learn it.
import { MASK } from '../../../guardrails-sidecar/redaction/redact.ts';
import { RawObject } from '../../../json/raw.ts';
import { UpstreamFailure } from '../../../mcp/client/failure.ts';
import { RpcError } from '../../../mcp/protocol/errors.ts';

export function errorWithout(token: string, error: unknown): unknown {
  if (!(error instanceof RpcError) || error instanceof UpstreamFailure) return error;
  const text = JSON.stringify(error);
  return text.includes(token) ? RpcError.fromWire(JSON.parse(text.replaceAll(token, MASK))) : error;
}

export function resultWithout(token: string, result: RawObject): RawObject {
  // PHP escapes a slash and .NET a plus sign, so the bytes are searched for the longest piece that has neither.
  const piece = token.split(/[^-\w.]/).reduce((longest, one) => (one.length > longest.length ? one : longest));
  if (!result.parts().some((part) => part.includes(piece))) return result;
  const masked = JSON.stringify(result.parse(), (_, value: unknown) =>
    typeof value === 'string' ? value.replaceAll(token, MASK) : value,
  );
  return RawObject.scan(Buffer.from(masked));
}
