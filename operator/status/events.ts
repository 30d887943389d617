import { hash, randomBytes } from 'node:crypto';
import { asError, hasStatus, type Manifest } from '../../kube/objects.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import { keyOf, TYPES } from '../cluster/kinds.ts';
import { OPERATOR_NAME } from '../render/pod.ts';

const MAX_MESSAGE_LENGTH = 1024;

export interface ResourceEvent {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  /** It happens once in its subject's life, so telling it again adds no second event. */
  once?: boolean;
}

/** Resolves to whether it is stored. One that cannot be is only logged. */
export async function recordEvent(
  subject: Manifest,
  details: ResourceEvent,
  { client, log }: ReconcileContext,
): Promise<boolean> {
  const { apiVersion, kind, metadata } = subject;
  const { type, reason, message } = details;
  log[type === 'Normal' ? 'info' : 'warn']({ resource: keyOf(subject), reason }, message);
  const suffix = details.once ? hash('sha256', `${metadata.uid} ${reason}`) : randomBytes(8).toString('hex');
  const now = new Date().toISOString();
  const event = {
    apiVersion: TYPES.Event.apiVersion,
    kind: 'Event',
    metadata: { name: `${metadata.name}.${suffix.slice(0, 16)}` },
    involvedObject: { apiVersion, kind, name: metadata.name, namespace: client.namespace, uid: metadata.uid },
    type,
    reason,
    message: message.slice(0, MAX_MESSAGE_LENGTH),
    source: { component: OPERATOR_NAME },
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  try {
    await client.create(TYPES.Event, event);
    return true;
  } catch (error) {
    if (hasStatus(error, 409)) return true;
    log.warn({ resource: keyOf(subject) }, `An event was not recorded: ${asError(error).message}`);
    return false;
  }
}
