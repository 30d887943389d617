// Queues checks for the sidecar or a processor, so that a workspace that floods the queue delays only its own checks.
import type { Cancellation } from '../../mcp/protocol/cancellation.ts';
import { LIMITS } from '../../mcp/protocol/limits.ts';

export interface QueueLimits {
  /** Checks that one workspace may have under way. */
  atOnce: number;
  /** Once large messages of this size are under way, further large ones wait. */
  sendingBytes: number;
  /** Above this total, the workspace with the most bytes waiting loses its newest checks. */
  waitingBytes: number;
  /** Whether small messages count towards `waitingBytes` too, for traffic that no limit on calls bounds. */
  lossy?: boolean;
}

export interface Job {
  workspace: string;
  bytes: number;
  cancellation?: Cancellation;
  /** How long the check may wait in the queue. Default: until its call ends. */
  waitMs?: number;
  /** When set, the workspace may exceed `atOnce` for as long as its answers slow down by less than this time. */
  slackMs?: number;
  /** Sends the check, and calls `done` once, when the check has an answer or has failed. */
  start(done: () => void): void;
  /** Called in place of `start`, when the check is never sent. */
  refuse(reason: string): void;
}

interface Waiting {
  job: Job;
  /** Takes the job out of the queue. */
  leave: () => void;
}

interface Lane {
  waiting: Waiting[];
  waitingBytes: number;
  running: number;
  atOnce: number;
  fastestMs: number;
  /** The lane that has sent the least goes next. */
  sentBytes: number;
}

/** An estimate of the memory that a waiting check takes beside its payload. */
const JOB_BYTES = 1024;

const BUSY = "are busy with this workspace's other calls";

const largeBytes = ({ bytes }: Job): number => (bytes >= LIMITS.smallBytes ? bytes : 0);

export class FairQueue {
  readonly #limits: QueueLimits;
  readonly #lanes = new Map<string, Lane>();
  /** The lanes in which something waits. */
  readonly #backlog = new Set<Lane>();
  #sendingBytes = 0;
  #waitingBytes = 0;
  /** The bytes sent by the lane that went last. A new lane starts here, so that idleness earns no credit. */
  #level = 0;

  constructor(limits: QueueLimits) {
    this.#limits = limits;
  }

  add(job: Job): void {
    if (job.cancellation?.reason) return job.refuse(BUSY);
    const lane = this.#laneOf(job.workspace);
    if (this.#hasRoom(lane, job)) return this.#start(lane, job);
    this.#wait(lane, job);
    while (this.#waitingBytes > this.#limits.waitingBytes) this.#shed();
  }

  refuseAll(reason: string): void {
    for (const { job, leave } of [...this.#backlog].flatMap(({ waiting }) => waiting)) {
      leave();
      job.refuse(reason);
    }
  }

  /** Forgets the workspaces that have no check waiting or running. Returns whether no workspace is left. */
  prune(): boolean {
    for (const [name, lane] of this.#lanes) if (lane.running + lane.waiting.length === 0) this.#lanes.delete(name);
    return this.#lanes.size === 0;
  }

  #laneOf(workspace: string): Lane {
    const lane = this.#lanes.getOrInsertComputed(workspace, () => {
      const { atOnce } = this.#limits;
      return { waiting: [], waitingBytes: 0, running: 0, atOnce, fastestMs: Infinity, sentBytes: 0 };
    });
    if (lane.waiting.length === 0) lane.sentBytes = Math.max(lane.sentBytes, this.#level);
    return lane;
  }

  #hasRoom(lane: Lane, job: Job): boolean {
    return lane.running < lane.atOnce && (largeBytes(job) === 0 || this.#sendingBytes < this.#limits.sendingBytes);
  }

  #start(lane: Lane, job: Job): void {
    const [bytes, began] = [largeBytes(job), performance.now()];
    if (bytes > 0) this.#level = Math.max(this.#level, lane.sentBytes);
    lane.running++;
    lane.sentBytes += bytes;
    this.#sendingBytes += bytes;
    job.start(() => {
      lane.running--;
      this.#sendingBytes -= bytes;
      if (job.slackMs !== undefined) this.#adapt(lane, performance.now() - began, job.slackMs);
      if (this.#backlog.size > 0) this.#advance();
    });
  }

  /** Raises `atOnce` only while answers stay fast, since a serial processor would queue other workspaces' checks. */
  #adapt(lane: Lane, tookMs: number, slackMs: number): void {
    lane.fastestMs = Math.min(lane.fastestMs, tookMs);
    if (tookMs - lane.fastestMs > slackMs) lane.atOnce--;
    else if (lane.waiting.length > 0) lane.atOnce++;
    else if (lane.running < lane.atOnce / 2) lane.atOnce--;
    lane.atOnce = Math.max(lane.atOnce, this.#limits.atOnce);
    if (lane.running + lane.waiting.length === 0) lane.fastestMs = Infinity;
  }

  #wait(lane: Lane, job: Job): void {
    const count = (sign: number): void => {
      lane.waitingBytes += sign * this.#weightOf(job);
      this.#waitingBytes += sign * this.#weightOf(job);
    };
    const giveUp = (): void => {
      waiting.leave();
      job.refuse(BUSY);
    };
    const timer = job.waitMs === undefined ? undefined : setTimeout(giveUp, job.waitMs);
    const waiting: Waiting = {
      job,
      leave: () => {
        clearTimeout(timer);
        job.cancellation?.off(giveUp);
        count(-1);
        lane.waiting.splice(lane.waiting.indexOf(waiting), 1);
        if (lane.waiting.length === 0) this.#backlog.delete(lane);
      },
    };
    count(1);
    lane.waiting.push(waiting);
    this.#backlog.add(lane);
    job.cancellation?.on(giveUp);
  }

  #advance(): void {
    for (;;) {
      const ready = [...this.#backlog].filter((lane) => lane.waiting[0] && this.#hasRoom(lane, lane.waiting[0].job));
      const [lane] = ready.sort((a, b) => a.sentBytes - b.sentBytes);
      const first = lane?.waiting[0];
      if (!lane || !first) return;
      first.leave();
      this.#start(lane, first.job);
    }
  }

  #weightOf(job: Job): number {
    return this.#limits.lossy ? job.bytes + JOB_BYTES : largeBytes(job);
  }

  #shed(): void {
    const [longest] = [...this.#backlog].sort((a, b) => b.waitingBytes - a.waitingBytes);
    const last = longest?.waiting.findLast(({ job }) => this.#weightOf(job) > 0);
    last?.leave();
    last?.job.refuse(BUSY);
  }
}
