// The one place that writes status and events, for both kinds, and only when something has changed.
import { isDeepStrictEqual } from 'node:util';
import type { Condition } from '../../crds/resource.ts';
import type { WatchCache } from '../../kube/cache.ts';
import { hasStatus } from '../../kube/objects.ts';
import type { Problem } from '../../routes/problem.ts';
import { FIELD_MANAGER } from '../cluster/apply.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import { recordEvent } from './events.ts';
import type { Availability } from '../gateways/fleet.ts';
import type { Resource } from '../cluster/kinds.ts';

export interface Health {
  /** Whether this generation can be used now. That can be so while something is rolling out, or failing to. */
  ready: boolean;
  phase: 'settled' | 'progressing' | 'failing' | 'stalled';
  reason: string;
  message: string;
  /** It is in a passing state. If this generation has been judged before, that verdict stands. */
  tentative?: boolean;
}

/** A condition that is there only while it is False. */
export interface FalseCondition extends Problem {
  type: 'Exposed' | 'CatalogueStored' | 'UpToDate' | 'InstancesReady' | 'Reviewed' | 'Matched';
}

export interface StatusUpdate {
  health: Health;
  falseConditions?: (FalseCondition | undefined)[];
  fields: object;
}

const NEEDS_A_NEW_SPEC = new Set(['InvalidSpec', 'PodSecurityRefused', 'ToolsChanged']);
const HEALTH_TYPES = new Set(['Ready', 'Reconciling', 'Stalled']);
const MAX_MESSAGE_LENGTH = 2000;

export const settled = (reason: string, message: string): Health => ({
  ready: true,
  phase: 'settled',
  reason,
  message,
});

export const progressing = (reason: string, message: string): Health => ({
  ready: false,
  phase: 'progressing',
  reason,
  message,
});

export function failing({ reason, message }: Pick<Problem, 'reason' | 'message'>): Health {
  return { ready: false, phase: NEEDS_A_NEW_SPEC.has(reason) ? 'stalled' : 'failing', reason, message };
}

export function nothingMatched(findings: string[]): FalseCondition | undefined {
  if (findings.length === 0) return undefined;
  return { ok: false, type: 'Matched', reason: 'NothingMatched', message: findings.join('; ') };
}

export const awaitingGateway = progressing('Connecting', 'waiting for the gateway to take it up');

export function gatewayUnavailable(availability: Availability): Health | undefined {
  if (availability === 'available') return undefined;
  if (availability === 'unknown') return { ...awaitingGateway, tentative: true };
  const cause =
    availability === 'none' ? 'no gateway pod is ready' : "the operator cannot read any gateway pod's state";
  return progressing('GatewayUnavailable', cause);
}

export function readyCondition({ status }: Resource): Condition | undefined {
  return status.conditions?.find(({ type }) => type === 'Ready');
}

const hasCurrentStatus = ({ status, metadata }: Resource): boolean => status.observedGeneration === metadata.generation;

export const wasReady = (resource: Resource): boolean =>
  hasCurrentStatus(resource) && readyCondition(resource)?.status === 'True';

type NewCondition = Pick<Condition, 'type' | 'status' | 'reason' | 'message'>;

function healthConditions(resource: Resource, { ready, phase, reason, message, tentative }: Health): NewCondition[] {
  if (tentative && hasCurrentStatus(resource))
    return (resource.status.conditions ?? []).filter(({ type }) => HEALTH_TYPES.has(type));
  const conditions: NewCondition[] = [{ type: 'Ready', status: ready ? 'True' : 'False', reason, message }];
  if (phase === 'settled') return conditions;
  return [...conditions, { type: phase === 'stalled' ? 'Stalled' : 'Reconciling', status: 'True', reason, message }];
}

function conditionsOf(resource: Resource, { health, falseConditions = [] }: StatusUpdate): Condition[] {
  const now = `${new Date().toISOString().slice(0, 19)}Z`;
  const falseOnes = falseConditions.flatMap((condition): NewCondition[] =>
    condition ? [{ ...condition, status: 'False' }] : [],
  );
  return [...healthConditions(resource, health), ...falseOnes].map(({ type, status, reason, message }) => {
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

export async function writeStatus(
  resource: Resource,
  findings: StatusUpdate,
  context: ReconcileContext,
): Promise<void> {
  const { apiVersion, kind, metadata } = resource;
  const conditions = conditionsOf(resource, findings);
  const status = { ...findings.fields, observedGeneration: metadata.generation ?? -1, conditions };
  if (isDeepStrictEqual(comparable(status), comparable(resource.status))) return;

  const resources = (kind === 'McpServer' ? context.cache.servers : context.cache.workspaces) as WatchCache<Resource>;
  const object = { apiVersion, kind, metadata: { name: metadata.name, uid: metadata.uid }, status };
  try {
    resources.remember(
      await context.client.apply(resources.type, object, { fieldManager: FIELD_MANAGER, subresource: 'status' }),
    );
  } catch (error) {
    if (hasStatus(error, 404)) return;
    throw error;
  }

  const { phase, reason, message } = findings.health;
  if (phase === 'progressing' || reason === readyCondition(resource)?.reason) return;
  await recordEvent(resource, { type: phase === 'settled' ? 'Normal' : 'Warning', reason, message }, context);
}
