// The ExtMCP entrance, for a stock agentgateway or any other client of that contract.
import { status, type handleUnaryCall } from '@grpc/grpc-js';
import type { McpMessage, McpResult, Verdict } from './contract.ts';
import { judge, PASS, type Subject } from '../evaluate.ts';
import type { Policies } from '../policies.ts';
import type { Turns } from './turns.ts';

/** Where a caller that has no pod is, as seen from a container on its machine. */
const DOCKER_HOST = 'host.docker.internal';

function subjectOf(message: McpMessage, isResult: boolean, policies: Policies): Subject {
  const fromContext = (key: string): string | undefined => message.metadataContext?.fields?.[key]?.stringValue;
  const workspace = fromContext('workspace') ?? '';
  const known = policies.workspace(workspace);
  const header = message.headers?.find(({ key }) => key === 'traceparent');
  return {
    method: message.method ?? '',
    isResult,
    payload: isResult ? message.mcpResponse : message.mcpRequest,
    workspace,
    callerHost: known ? known.callerHost : DOCKER_HOST,
    traceparent: header?.value?.toString() ?? fromContext('traceparent'),
  };
}

/** A merged list names several servers. One that the table does not have has no guardrails. */
function judgeForAll(servers: string[], subject: Subject, policies: Policies): Verdict {
  let outcome = PASS;
  for (const server of new Set(servers)) {
    const policy = policies.current(server);
    const payload = outcome.kind === 'mutated' ? outcome.payload : subject.payload;
    const verdict: Verdict = policy ? judge(policies, policy, { ...subject, payload }) : PASS;
    if (verdict.kind === 'denied') return verdict;
    if (verdict.kind === 'mutated') outcome = verdict;
  }
  return outcome;
}

function resultOf(verdict: Verdict): McpResult {
  if (verdict.kind === 'pass') return { pass: {} };
  if (verdict.kind === 'mutated') return { mutated: verdict.payload };
  const mcpError = Buffer.from(JSON.stringify({ rule: verdict.by }));
  return { error: { code: 'PERMISSION_DENIED', reason: verdict.message, mcpError } };
}

export function unaryEntrance(
  policies: Policies,
  turns: Turns,
): Record<string, handleUnaryCall<McpMessage, McpResult>> {
  const handler =
    (isResult: boolean): handleUnaryCall<McpMessage, McpResult> =>
    (call, respond) => {
      if (!policies.loaded) return respond({ code: status.UNAVAILABLE, details: 'no route table has come yet' });
      const subject = subjectOf(call.request, isResult, policies);
      turns.add(subject.workspace ?? '', () => {
        if (!call.cancelled) respond(null, resultOf(judgeForAll(call.request.serviceNames ?? [], subject, policies)));
      });
    };
  return { CheckRequest: handler(false), CheckResponse: handler(true) };
}
