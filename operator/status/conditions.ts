// Pure: a resource's health, and the status conditions that express it.
import type { Condition } from '../../crds/resource.ts';
import type { Availability } from '../gateways/fleet.ts';
import type { Resource } from '../cluster/kinds.ts';

export type Cause = Pick<Condition, 'reason' | 'message'>;

export interface Health extends Cause {
  /** Whether this generation can be used now, which may be true even while a rollout runs or fails. */
  ready: boolean;
  phase: 'settled' | 'progressing' | 'failing' | 'stalled';
  /** The state will soon pass, so a status that was already written for this generation is kept. */
  tentative?: boolean;
}

/** A condition that appears in the status only while it is False. */
export interface FalseCondition extends Cause {
  type:
    | 'Exposed'
    | 'CatalogueStored'
    | 'UpToDate'
    | 'InstancesReady'
    | 'Reviewed'
    | 'Matched'
    | 'HasRoom'
    | 'WellFormed'
    | 'Contained';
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

export function progressing(reason: string, message: string): Health {
  return { ready: false, phase: 'progressing', reason, message };
}

export function failing({ reason, message }: Cause): Health {
  return { ready: false, phase: NEEDS_A_NEW_SPEC.has(reason) ? 'stalled' : 'failing', reason, message };
}

export function nothingMatched(findings: string[]): FalseCondition | undefined {
  if (findings.length === 0) return undefined;
  return { type: 'Matched', reason: 'NothingMatched', message: findings.join('; ') };
}

export function onlyReported({ spec: { egress } }: Resource): FalseCondition | undefined {
  const message = 'egress.internet is true, so hosts outside egress.hosts are reported and not denied';
  return egress?.hosts && egress.internet ? { type: 'Contained', reason: 'ReportOnly', message } : undefined;
}

export const CONNECTING = progressing('Connecting', 'waiting for the gateway to take it up');

export function gatewayUnavailable(availability: Availability): Health | undefined {
  if (availability === 'available') return undefined;
  if (availability === 'unknown') return { ...CONNECTING, tentative: true };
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

export function conditionsOf(resource: Resource, { health, falseConditions = [] }: StatusUpdate): Condition[] {
  const now = Temporal.Now.instant().toString({ smallestUnit: 'second' });
  const unmet = falseConditions.filter((one) => one !== undefined).map((one) => ({ ...one, status: 'False' as const }));
  return [...healthConditions(resource, health), ...unmet].map(({ type, status, reason, message }) => {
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
