// Puts a server to sleep without losing a call: the gateways stop sending first, and only then are the pods removed.
import { durationMs } from '../../crds/duration.ts';
import { DEFAULT_IDLE } from '../../crds/mcp-server.ts';
import type { Served } from '../../routes/compile.ts';
import type { ServerState } from '../../routes/state.ts';
import { wasReady } from '../status/conditions.ts';
import { diagnose } from '../status/diagnosis.ts';
import type { Workload } from '../status/workload.ts';
import type { ServerRoute } from '../../routes/table.ts';

/** In every phase but `awake` the route says `asleep`, and the gateways hold calls. Only `asleep` has no pods. */
export type SleepPhase = 'awake' | 'draining' | 'asleep' | 'waking';

export interface SleepFacts {
  revision: string;
  /** Absent when the server may not sleep. */
  sleepAfterMs?: number;
  ready: boolean;
  /** From every gateway replica, including those that are shutting down. */
  states: (ServerState | undefined)[];
  /** No replica that could have a call is missing from `states`. */
  allConnected: boolean;
  workload?: Pick<Workload, 'scaledToZero' | 'serving'> & { replicas: number };
  /** The server's pods will not come up, so holding calls would only delay their failure. */
  broken: boolean;
  /** Only a call wakes the server, which may have no Deployment until then. */
  onDemand?: boolean;
}

export interface Sleeper {
  phase: SleepPhase;
  revision: string;
  /** Idle time counts from here. */
  lastUsed: number;
}

export interface SleepStep {
  phase: SleepPhase;
  /** When to step again, even if nothing happens. */
  dueInMs?: number;
}

/** With `isolation: pod`, the server's own pod only provides the catalogue. */
const CATALOGUE_POD_IDLE_MS = 5000;

function idleLimit({ spec, workspace }: Served, hasCatalogue: () => boolean): number | undefined {
  if (workspace !== undefined) return durationMs(spec.sleepAfter ?? DEFAULT_IDLE);
  const limit = spec.isolation === 'pod' ? CATALOGUE_POD_IDLE_MS : spec.sleepAfter && durationMs(spec.sleepAfter);
  return limit && hasCatalogue() ? limit : undefined;
}

/** The facts that come from the server and its pods. The gateways give the rest. */
export function serverSleepFacts(server: Served, workload: Workload | undefined, hasCatalogue: () => boolean) {
  const cause = workload && diagnose(workload, () => '');
  const onDemand = server.workspace !== undefined;
  return {
    sleepAfterMs: idleLimit(server, hasCatalogue),
    onDemand,
    ready: onDemand || (wasReady(server) && workload?.rolledOut === true),
    workload: workload && { ...workload, replicas: workload.deployment.spec.replicas ?? 1 },
    // An unschedulable pod is not given up on, because an autoscaler may be adding a node for it.
    broken: cause !== undefined && cause.reason !== 'Unschedulable',
  } satisfies Partial<SleepFacts>;
}

function allQuiet({ states, allConnected, revision }: SleepFacts, asleep: boolean): boolean {
  const quiet = (state?: ServerState): boolean =>
    state?.revision === revision && state.asleep === asleep && !state.busy && !state.waiting;
  return allConnected && states.length > 0 && states.every(quiet);
}

const TRANSITIONS: Record<SleepPhase, (facts: SleepFacts, needed: boolean, idleMs: number) => SleepPhase | false> = {
  awake: (facts, needed, idleMs) =>
    !needed && idleMs >= (facts.sleepAfterMs ?? Infinity) && allQuiet(facts, false) && 'draining',
  draining: (facts, needed) =>
    needed || !facts.allConnected || facts.states.some((state) => state?.busy)
      ? 'waking'
      : allQuiet(facts, true) && 'asleep',
  asleep: ({ workload }, needed) => (needed || (workload?.scaledToZero === true && workload.replicas > 0)) && 'waking',
  waking: ({ workload, broken, onDemand }) =>
    (broken || (workload ? !workload.scaledToZero && workload.serving.length > 0 : !onDemand)) && 'awake',
};

export function advance(sleeper: Sleeper, facts: SleepFacts, now: number): Sleeper {
  const { revision, states, sleepAfterMs, ready, onDemand } = facts;
  const changed = sleeper.revision !== revision && !onDemand;
  const needed = sleepAfterMs === undefined || changed || states.some((state) => state?.waiting);
  const inUse = needed || !ready || sleeper.phase !== 'awake' || states.some((state) => state?.busy);
  const lastUsed = inUse ? now : sleeper.lastUsed;
  const phase = TRANSITIONS[sleeper.phase](facts, needed, now - lastUsed) || sleeper.phase;
  return { phase, revision, lastUsed };
}

export class Sleepers {
  readonly #sleepers = new Map<string, Sleeper>();
  /** The revisions of the routes that said `asleep` when this operator took over. */
  readonly #inherited: Map<string, string>;

  constructor(previous: ServerRoute[] = []) {
    this.#inherited = new Map(previous.filter(({ asleep }) => asleep).map(({ name, revision }) => [name, revision]));
  }

  /** Moves the server on by at most one phase. */
  step(name: string, facts: SleepFacts): SleepStep {
    const now = performance.now();
    const before = this.#sleepers.get(name) ?? this.#first(name, facts, now);
    const after = advance(before, facts, now);
    this.#sleepers.set(name, after);
    if (after.phase !== before.phase) return { phase: after.phase, dueInMs: 0 };
    const left = after.lastUsed + (facts.sleepAfterMs ?? Infinity) - now;
    const counting = after.phase === 'awake' && facts.ready && left > 0 && Number.isFinite(left);
    return { phase: after.phase, dueInMs: counting ? Math.ceil(left) : undefined };
  }

  /** Called for each line of a state feed, because a short call can begin and end between two reconciles. */
  noteUse(name: string, { busy, idleMs = Infinity }: ServerState): void {
    const sleeper = this.#sleepers.get(name);
    if (sleeper) sleeper.lastUsed = Math.max(sleeper.lastUsed, performance.now() - (busy ? 0 : idleMs));
  }

  forget(name: string): void {
    this.#sleepers.delete(name);
    this.#inherited.delete(name);
  }

  #first(name: string, { revision, workload, onDemand }: SleepFacts, lastUsed: number): Sleeper {
    if (onDemand && (workload?.scaledToZero ?? true)) return { phase: 'asleep', revision, lastUsed };
    const inherited = this.#inherited.get(name);
    if (inherited === undefined) return { phase: 'awake', revision, lastUsed };
    return { phase: workload?.scaledToZero ? 'asleep' : 'waking', revision: inherited, lastUsed };
  }
}
