// The one place that writes status and events. Status is written only when it has changed.
import { hash, randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { WatchCache } from '../../kube/cache.ts';
import type { KubeClient } from '../../kube/client.ts';
import { asError, hasStatus, type Manifest } from '../../kube/objects.ts';
import type { Logger } from '../../telemetry/log.ts';
import { FIELD_MANAGER } from '../cluster/apply.ts';
import type { Cache } from '../cluster/cache.ts';
import { keyOf, TYPES, type Resource } from '../cluster/kinds.ts';
import { OPERATOR_NAME } from '../render/pod.ts';
import { conditionsOf, readyCondition, type StatusUpdate } from './conditions.ts';

const MAX_EVENT_LENGTH = 1024;

interface ResourceEvent {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  /** The event occurs once in its subject's life, so recording it again adds no second one. */
  once?: boolean;
}

/** Sorts the conditions, because the API server keeps them in an order of its own. */
const comparable = (status: Resource['status']): unknown =>
  JSON.parse(
    JSON.stringify({ ...status, conditions: status.conditions?.toSorted((a, b) => (a.type < b.type ? -1 : 1)) }),
  );

export class StatusWriter {
  readonly #client: KubeClient;
  readonly #cache: Cache;
  readonly #log: Logger;

  constructor(client: KubeClient, cache: Cache, log: Logger) {
    this.#client = client;
    this.#cache = cache;
    this.#log = log;
  }

  async write(resource: Resource, update: StatusUpdate): Promise<void> {
    const { apiVersion, kind, metadata } = resource;
    const conditions = conditionsOf(resource, update);
    const status = { ...update.fields, observedGeneration: metadata.generation ?? -1, conditions };
    if (isDeepStrictEqual(comparable(status), comparable(resource.status))) return;

    const cache = (kind === 'McpServer' ? this.#cache.servers : this.#cache.workspaces) as WatchCache<Resource>;
    const object = { apiVersion, kind, metadata: { name: metadata.name, uid: metadata.uid }, status };
    const options = { fieldManager: FIELD_MANAGER, subresource: 'status' } as const;
    try {
      cache.remember(await this.#client.apply(cache.type, object, options));
    } catch (error) {
      if (hasStatus(error, 404)) return;
      throw error;
    }

    const { phase, reason, message } = update.health;
    if (phase === 'progressing' || reason === readyCondition(resource)?.reason) return;
    await this.recordEvent(resource, { type: phase === 'settled' ? 'Normal' : 'Warning', reason, message });
  }

  /** Resolves to whether the event is stored. A failure to store it is only logged. */
  async recordEvent(subject: Manifest, { type, reason, message, once }: ResourceEvent): Promise<boolean> {
    const { apiVersion, kind, metadata } = subject;
    this.#log[type === 'Normal' ? 'info' : 'warn']({ resource: keyOf(subject), reason }, message);
    const suffix = once ? hash('sha256', `${metadata.uid} ${reason}`) : randomBytes(8).toString('hex');
    const now = new Date().toISOString();
    const event = {
      apiVersion: TYPES.Event.apiVersion,
      kind: 'Event',
      metadata: { name: `${metadata.name}.${suffix.slice(0, 16)}` },
      involvedObject: { apiVersion, kind, name: metadata.name, namespace: this.#client.namespace, uid: metadata.uid },
      type,
      reason,
      message: message.slice(0, MAX_EVENT_LENGTH),
      source: { component: OPERATOR_NAME },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    try {
      await this.#client.create(TYPES.Event, event);
      return true;
    } catch (error) {
      if (hasStatus(error, 409)) return true;
      this.#log.warn({ resource: keyOf(subject) }, `An event was not recorded: ${asError(error).message}`);
      return false;
    }
  }
}
