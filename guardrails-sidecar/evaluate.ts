// Applies a policy to one request or result. Both gRPC services, the stream and ExtMCP, end here.
import { isUtf8 } from 'node:buffer';
import { SpanKind } from '@opentelemetry/api';
import { deferCuts } from '../json/abridged.ts';
import { hasDuplicateKeys } from '../json/duplicate-keys.ts';
import { isObject, parseExact, type JsonObject } from '../json/exact.ts';
import { countGarbage } from '../json/parts.ts';
import { scanStats, type ScanStats } from '../json/scan.ts';
import { userOf } from '../routes/person.ts';
import { annotationsOf } from '../routes/rules/annotations.ts';
import { redacts } from '../routes/rules/levels.ts';
import { judge, type Rules } from '../routes/rules/rules.ts';
import type { Facts } from '../routes/rules/values.ts';
import { NOT_UNDERSTOOD } from '../routes/version.ts';
import { meter } from '../telemetry/metrics.ts';
import { endSpan, isTracing, parseTraceparent, startSpan } from '../telemetry/spans.ts';
import { MAX_PAYLOAD_BYTES, type CheckRequest, type Judgement, type Verdict } from './grpc/contract.ts';
import { rewriteLoopback } from './rewrite/loopback.ts';
import type { Policies, Policy, SharedPolicy } from './policies.ts';
import { redactSecrets } from './redaction/redact.ts';

export type CheckInput = Omit<CheckRequest, 'id' | 'server' | 'policyKey' | 'sharedKey'>;

export const PASS: Verdict = { kind: 'pass' };

const UNREADABLE: Verdict = {
  kind: 'denied',
  by: 'deny',
  message: "This call's parameters cannot be read as a JSON object, so the server's deny rules cannot judge it.",
};

/** The gateway has the same limit for clients, because a parsed value can take thirty times the memory of its text. */
const MAX_VALUES = 1_000_000;

const TOO_LARGE: Verdict = {
  kind: 'denied',
  by: 'sidecar',
  message: "This call's parameters are too large for the server's guardrails to judge. Send less in one call.",
};

const UPGRADE_UNFINISHED: Verdict = { kind: 'denied', by: 'sidecar', message: NOT_UNDERSTOOD };

const verdicts = meter.createCounter('cortex.guardrail.checks', { description: 'Checks that the sidecar answered.' });

type Outcome = ReturnType<typeof judge>;

/** `changedBy` names what has changed the params, if anything has. */
function verdictOf(outcome: Outcome, params: JsonObject, changedBy: string | false): Verdict {
  if ('denial' in outcome) return { kind: 'denied', ...outcome.denial };
  const asks = outcome.asks.length > 0 ? outcome.asks : undefined;
  if (changedBy) return { kind: 'mutated', payload: Buffer.from(JSON.stringify(params)), by: changedBy, asks };
  return asks ? { kind: 'pass', asks } : PASS;
}

const factsOf = (server: string, { workspace = '', user, annotations }: CheckInput): Facts => ({
  server,
  workspace,
  user: { ...userOf(), ...user },
  annotations: annotationsOf(annotations),
});

/** Throws when the params cannot be read. */
function readParams(payload: Buffer, found: ScanStats): JsonObject {
  const params = isUtf8(payload) ? parseExact(payload, found) : undefined;
  if (!isObject(params)) throw new TypeError('params must be an object, in UTF-8');
  return params;
}

/** Gives undefined when a rule has read a string that was cut. */
function judgeAbridged(rules: Rules[], params: JsonObject, facts: Facts, mark: string): Outcome | undefined {
  let readsCut = false;
  deferCuts(params, mark, () => {
    readsCut = true;
    return '';
  });
  const outcome = judge(rules, params, facts);
  return readsCut ? undefined : outcome;
}

function evaluateParams(rules: Rules[], facts: Facts, input: CheckInput, host: string): Judgement {
  const { payload = Buffer.alloc(0), cutMark } = input;
  const found = scanStats(payload);
  if (found.values > MAX_VALUES) return TOO_LARGE;
  const params = readParams(payload, found);
  const rewritten = host ? rewriteLoopback(params, host) : 0;
  if (payload.length + rewritten * host.length > MAX_PAYLOAD_BYTES) return TOO_LARGE;
  // Duplicate keys are dropped, because the server might use the value that the rules did not see.
  const by = rewritten > 0 ? 'rewriteLoopback' : rules.length > 0 && hasDuplicateKeys(found, params) && 'deny';
  const outcome = cutMark ? !by && judgeAbridged(rules, params, facts, cutMark) : judge(rules, params, facts);
  return outcome ? verdictOf(outcome, params, by) : { kind: 'abridged' };
}

function evaluateRequest(policy: Policy, shared: SharedPolicy, input: CheckInput): Judgement {
  const rules = [...shared.rules, ...policy.rules];
  const { rewriteLoopback: target } = policy.guardrails;
  const host = target === 'caller' ? input.callerHost : target;
  if (input.method !== 'tools/call' || (!host && rules.length === 0)) return PASS;
  try {
    return evaluateParams(rules, factsOf(policy.server, input), input, host ?? '');
  } catch {
    return rules.length > 0 ? UNREADABLE : PASS;
  }
}

function evaluateResult(policy: Policy, shared: SharedPolicy, { payload, method }: CheckInput): Verdict {
  try {
    const masked = redacts(policy, shared) && payload ? redactSecrets(payload, method) : undefined;
    return masked ? { kind: 'mutated', payload: masked, by: 'redactSecrets' } : PASS;
  } catch (error) {
    const message = `The server's message is withheld, although the call was run: ${(error as Error).message}.`;
    return { kind: 'denied', by: 'redactSecrets', message };
  }
}

function decide(policies: Policies, policy: Policy, shared: SharedPolicy, input: CheckInput): Judgement {
  // A list may merge several servers, so refusing the list would stop the other servers too.
  if (!policies.understands(policy, input.workspace) && !input.method.endsWith('/list')) return UPGRADE_UNFINISHED;
  return input.isResult ? evaluateResult(policy, shared, input) : evaluateRequest(policy, shared, input);
}

/** Never throws. */
export function evaluate(policies: Policies, policy: Policy, shared: SharedPolicy, input: CheckInput): Judgement {
  countGarbage(input.payload?.length ?? 0);
  const phase = input.isResult ? 'response' : 'request';
  const span = isTracing()
    ? startSpan(`guardrails ${phase}`, parseTraceparent(input.traceparent), { kind: SpanKind.SERVER })
    : undefined;
  const verdict = decide(policies, policy, shared, input);
  const labels = { 'cortex.server': policy.server, 'cortex.phase': phase, 'cortex.verdict': verdict.kind };
  if (verdict.kind !== 'abridged') verdicts.add(1, labels);
  span?.setAttributes({ ...labels, 'cortex.decision.by': 'by' in verdict ? verdict.by : undefined });
  endSpan(span);
  return verdict;
}
