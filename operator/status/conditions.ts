// The one place that writes status and events, for both kinds, and only when something has changed.
import { isDeepStrictEqual } from 'node:util';
import type { Condition } from '../../crds/resource.ts';
import type { WatchCache } from '../../kube/cache.ts';
import { hasStatus } from '../../kube/objects.ts';
import type { Problem } from '../../routes/problem.ts';
import { FIELD_MANAGER } from '../cluster/apply.ts';
import type { Cluster } from '../cluster/context.ts';
import { recordEvent } from './events.ts';
import type { Availability } from '../gateways/fleet.ts';
import type { Resource } from '../cluster/kinds.ts';

export interface Verdict {
  /** Whether this generation can be used now. That can be so while something is rolling out, or failing to. */
  ready: boolean;
  outlook: 'settled' | 'progressing' | 'failing' | 'stalled';
  reason: string;
  message: string;
  /** It is in a passing state. If this generation has been judged before, that verdict stands. */
  tentative?: boolean;
}

/** A condition that is there only while it is False. */
export interface Caveat extends Problem {
  type: 'Exposed' | 'CatalogueStored' | 'UpToDate' | 'InstancesReady' | 'Reviewed' | 'Matched';
}

export interface Findings {
  verdict: Verdict;
  caveats?: (Caveat | undefined)[];
  fields: object;
}

const NEEDS_A_NEW_SPEC = new Set(['InvalidSpec', 'PodSecurityRefused', 'ToolsChanged']);
const VERDICT_TYPES = new Set(['Ready', 'Reconciling', 'Stalled']);
const MAX_MESSAGE_LENGTH = 2000;

export const settled = (reason: string, message: string): Verdict => ({
  ready: true,
  outlook: 'settled',
  reason,
  message,
});

export const progressing = (reason: string, message: string): Verdict => ({
  ready: false,
  outlook: 'progressing',
  reason,
  message,
});

export function failing({ reason, message }: Pick<Problem, 'reason' | 'message'>): Verdict {
  return { ready: false, outlook: NEEDS_A_NEW_SPEC.has(reason) ? 'stalled' : 'failing', reason, message };
}

export function nothingMatched(findings: string[]): Caveat | undefined {
  if (findings.length === 0) return undefined;
  return { ok: false, type: 'Matched', reason: 'NothingMatched', message: findings.join('; ') };
}

export const awaitingGateway = progressing('Connecting', 'waiting for the gateway to take it up');

export function withoutGateway(availability: Availability): Verdict | undefined {
  if (availability === 'available') return undefined;
  if (availability === 'unknown') return { ...awaitingGateway, tentative: true };
  const cause =
    availability === 'none' ? 'no gateway pod is ready' : "the operator cannot read any gateway pod's state";
  return progressing('GatewayUnavailable', cause);
}

export function readyCondition({ status }: Resource): Condition | undefined {
  return status.conditions?.find(({ type }) => type === 'Ready');
}

const isJudged = ({ status, metadata }: Resource): boolean => status.observedGeneration === metadata.generation;

export const wasReady = (resource: Resource): boolean =>
  isJudged(resource) && readyCondition(resource)?.status === 'True';

type Claim = Pick<Condition, 'type' | 'status' | 'reason' | 'message'>;

function claimsOf(resource: Resource, { ready, outlook, reason, message, tentative }: Verdict): Claim[] {
  if (tentative && isJudged(resource))
    return (resource.status.conditions ?? []).filter(({ type }) => VERDICT_TYPES.has(type));
  const claims: Claim[] = [{ type: 'Ready', status: ready ? 'True' : 'False', reason, message }];
  if (outlook === 'settled') return claims;
  return [...claims, { type: outlook === 'stalled' ? 'Stalled' : 'Reconciling', status: 'True', reason, message }];
}

function conditionsOf(resource: Resource, { verdict, caveats = [] }: Findings): Condition[] {
  const now = `${new Date().toISOString().slice(0, 19)}Z`;
  const limits = caveats.flatMap((caveat): Claim[] => (caveat ? [{ ...caveat, status: 'False' }] : []));
  return [...claimsOf(resource, verdict), ...limits].map(({ type, status, reason, message }) => {
    const earlier = resource.status.conditions?.find((one) => one.type === type && one.status === status);
    return {
      type,
      status,
      reason,
      message: message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed(),
      lastTransitionTime: earlier?.lastTransitionTime ?? now,
      observedGeneration: resource.metadata.generation,
    };
  });
}

/** The API server keeps the list in an order of its own. */
const comparable = (status: Resource['status']): unknown =>
  JSON.parse(
    JSON.stringify({ ...status, conditions: status.conditions?.toSorted((a, b) => (a.type < b.type ? -1 : 1)) }),
  );

export async function report(resource: Resource, findings: Findings, cluster: Cluster): Promise<void> {
  const { apiVersion, kind, metadata } = resource;
  const conditions = conditionsOf(resource, findings);
  const status = { ...findings.fields, observedGeneration: metadata.generation ?? -1, conditions };
  if (isDeepStrictEqual(comparable(status), comparable(resource.status))) return;

  const cache = (kind === 'McpServer' ? cluster.observed.servers : cluster.observed.workspaces) as WatchCache<Resource>;
  const object = { apiVersion, kind, metadata: { name: metadata.name, uid: metadata.uid }, status };
  try {
    cache.remember(
      await cluster.client.apply(cache.type, object, { fieldManager: FIELD_MANAGER, subresource: 'status' }),
    );
  } catch (error) {
    if (hasStatus(error, 404)) return;
    throw error;
  }

  const { outlook, reason, message } = findings.verdict;
  if (outlook === 'progressing' || reason === readyCondition(resource)?.reason) return;
  await recordEvent(resource, { type: outlook === 'settled' ? 'Normal' : 'Warning', reason, message }, cluster);
}
