// A legacy client that asks for a task must get one, also when its call ended at once. Those tasks are kept here.
import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { RawObject } from '../../../json/raw.ts';
import { LIMITS } from '../../protocol/limits.ts';

const KEPT_MS = 3_600_000;

export function finishedTask(result: RawObject): RawObject {
  const now = new Date().toISOString();
  const times = { createdAt: now, lastUpdatedAt: now, ttlMs: KEPT_MS };
  return RawObject.of({ taskId: randomUUID(), status: 'completed', ...times, result: result.toBuffer() });
}

/** By the caller's identity and the task's id. */
export class FinishedTasks extends LRUCache<string, RawObject> {
  constructor() {
    const sizeCalculation = (task: RawObject): number => 1024 + (task.bytes('result')?.length ?? 0);
    super({ maxSize: LIMITS.finishedTaskBytes, sizeCalculation, ttl: KEPT_MS });
  }
}
