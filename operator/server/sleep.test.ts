import { expect, test } from 'vitest';
import type { ServerState } from '../../routes/state.ts';
import { advance, type SleepPhase, type SleepFacts } from './sleep.ts';

const state = (more: Partial<ServerState> = {}): ServerState => ({
  name: 'a',
  revision: 'r',
  asleep: false,
  health: 'ready',
  endpoints: [],
  busy: false,
  waiting: false,
  ...more,
});
const holding = state({ asleep: true });
const running = { scaledToZero: false, replicas: 1, serving: ['10.0.0.1'] };
const scaledToZero = { scaledToZero: true, replicas: 0, serving: [] };
const idle: SleepFacts = {
  revision: 'r',
  sleepAfterMs: 1000,
  ready: true,
  states: [state(), state()],
  allConnected: true,
  workload: running,
  broken: false,
};

test.for<[SleepPhase, string, Partial<SleepFacts>, SleepPhase]>([
  ['awake', 'idle everywhere', {}, 'draining'],
  ['awake', 'not idle for long enough', { sleepAfterMs: 5000 }, 'awake'],
  ['awake', 'busy on one replica', { states: [state(), state({ busy: true })] }, 'awake'],
  ['awake', 'a replica is not connected', { allConnected: false }, 'awake'],
  ['awake', 'there is no replica', { states: [] }, 'awake'],
  ['awake', 'a replica still holds calls from the last sleep', { states: [state(), holding] }, 'awake'],
  ['awake', 'not ready', { ready: false }, 'awake'],
  ['draining', 'every replica holds calls', { states: [holding, holding] }, 'asleep'],
  ['draining', 'one replica still sends', { states: [holding, state()] }, 'draining'],
  ['draining', 'a replica is not connected', { states: [holding], allConnected: false }, 'waking'],
  ['draining', 'a call slipped in', { states: [holding, state({ asleep: true, busy: true })] }, 'waking'],
  ['asleep', 'nothing happens', { workload: scaledToZero, states: [holding] }, 'asleep'],
  [
    'asleep',
    'a call waits',
    { workload: scaledToZero, states: [holding, state({ asleep: true, waiting: true })] },
    'waking',
  ],
  ['asleep', 'its spec changes', { workload: scaledToZero, revision: 'next' }, 'waking'],
  ['asleep', 'it may no longer sleep', { workload: scaledToZero, sleepAfterMs: undefined }, 'waking'],
  ['asleep', 'someone scales it up', { workload: { ...scaledToZero, replicas: 2 } }, 'waking'],
  ['waking', 'the caller has given up', { workload: { ...running, serving: [] }, states: [holding] }, 'waking'],
  ['waking', 'a pod from before still looks ready', { workload: { ...running, scaledToZero: true } }, 'waking'],
  ['waking', 'a pod is ready', {}, 'awake'],
  ['waking', 'its pod cannot start', { workload: { ...running, serving: [] }, broken: true }, 'awake'],
])('%s, when %s', ([phase, , facts, next]) => {
  expect(advance({ phase, revision: 'r', lastUsed: 0 }, { ...idle, ...facts }, 2000).phase).toBe(next);
});
