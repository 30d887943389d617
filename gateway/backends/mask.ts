// Hides a server's credentials in what it has said, before that is logged or printed.
import { outputMask } from '../../guardrails-sidecar/redaction/redact.ts';
import type { ServerRoute } from '../../routes/table.ts';
import { credentialsIn } from '../../telemetry/mask.ts';

export function maskFor(route: ServerRoute | undefined): (text: string) => string {
  if (!route) return outputMask([]);
  const { headers, target } = route;
  const { secrets = [], env = {} } = (target.kind !== 'pods' && target.program) || {};
  // A server may quote a header's value without its prefix, such as "Bearer ".
  const sent = Object.values(headers).flatMap((value) => [value, value.replace(/^\S+ /, '')]);
  return outputMask([...sent, ...secrets, ...credentialsIn(env)]);
}
