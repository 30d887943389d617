// Serves the unary ExtMCP contract, for a stock agentgateway or any other client of that contract.
import { status, type handleUnaryCall } from '@grpc/grpc-js';
import type { User } from '../../routes/person.ts';
import type { McpMessage, McpResult, Struct, Verdict } from './contract.ts';
import { evaluate, PASS, type CheckInput } from '../evaluate.ts';
import type { Policies, Policy } from '../policies.ts';
import type { Scheduler } from './scheduler.ts';

/** The host of a caller that has no pod, as seen from a container on the caller's machine. */
export const DOCKER_HOST = 'host.docker.internal';

/** Its name is the caller's text, which must not become a label of the metrics. */
const UNKNOWN_SERVER: Policy = { server: '', key: '', guardrails: {}, rules: [] };

function userIn({ fields = {} }: Struct = {}): User {
  const text = (key: string): string => fields[key]?.stringValue ?? '';
  const groups = (fields.groups?.listValue?.values ?? []).flatMap(({ stringValue }) => stringValue ?? []);
  return { sub: text('sub'), email: text('email'), name: text('name'), groups };
}

function inputOf(message: McpMessage, isResult: boolean, policies: Policies): CheckInput {
  const fromContext = (key: string): string | undefined => message.metadataContext?.fields?.[key]?.stringValue;
  const workspace = fromContext('workspace') ?? '';
  const known = policies.workspace(workspace);
  const header = message.headers?.find(({ key }) => key === 'traceparent');
  return {
    method: message.method ?? '',
    isResult,
    payload: isResult ? message.mcpResponse : message.mcpRequest,
    workspace,
    user: userIn(message.metadataContext?.fields?.user?.structValue),
    callerHost: known ? known.callerHost : DOCKER_HOST,
    traceparent: header?.value?.toString() ?? fromContext('traceparent'),
  };
}

/** A merged list names several servers. A server that is not in the table has no guardrails of its own. */
function evaluateAll(servers: string[], input: CheckInput, policies: Policies): Verdict {
  const shared = policies.sharedOf(input.workspace ?? '');
  let combined = PASS;
  for (const server of new Set(servers)) {
    const policy = policies.current(server) ?? UNKNOWN_SERVER;
    const payload = combined.kind === 'mutated' ? combined.payload : input.payload;
    const verdict = evaluate(policies, policy, shared, { ...input, payload }) as Verdict;
    if (verdict.kind === 'denied') return verdict;
    // The contract has no way to hold a call.
    const [ask] = verdict.asks ?? [];
    if (ask) return { kind: 'denied', by: ask.by, message: `${ask.message} This gateway cannot ask for that.` };
    if (verdict.kind === 'mutated') combined = verdict;
  }
  return combined;
}

function resultOf(verdict: Verdict): McpResult {
  if (verdict.kind === 'pass') return { pass: {} };
  if (verdict.kind === 'mutated') return { mutated: verdict.payload };
  const mcpError = Buffer.from(JSON.stringify({ rule: verdict.by }));
  return { error: { code: 'PERMISSION_DENIED', reason: verdict.message, mcpError } };
}

type Handler = handleUnaryCall<McpMessage, McpResult>;

export function extMcpService(policies: Policies, scheduler: Scheduler): Record<string, Handler> {
  const handler =
    (isResult: boolean): Handler =>
    (call, respond) => {
      if (!policies.loaded) return respond({ code: status.UNAVAILABLE, details: 'no route table has come yet' });
      const input = inputOf(call.request, isResult, policies);
      scheduler.add(input.workspace ?? '', () => {
        if (!call.cancelled) respond(null, resultOf(evaluateAll(call.request.serviceNames ?? [], input, policies)));
      });
    };
  return { CheckRequest: handler(false), CheckResponse: handler(true) };
}
