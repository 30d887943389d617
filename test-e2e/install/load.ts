import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { eventually } from '../harness/eventually.ts';
import { callText } from './clients.ts';

/** Short calls find gaps, and long ones are in flight whenever a pod is told to end. */
export const CALL_MS = [40, 1000];
const MAX_FAILURES = 20;

/** An attempt rejects when its outcome is wrong. No two attempts get the same label. */
export type Lane = [name: string, attempt: (label: string) => Promise<unknown>];

/** Repeats each lane's attempt, one at a time, and all lanes at once. */
export function keepTrying(given: Lane[]) {
  const failures: string[] = [];
  const lanes = given.map(([name, attempt]) => ({ name, attempt, answered: 0 }));
  let [running, serial] = [true, 0];

  async function drive(lane: (typeof lanes)[number]) {
    while (running && failures.length < MAX_FAILURES) {
      await lane.attempt(`call ${serial++}`).then(
        () => lane.answered++,
        (error: unknown) => failures.push(`${new Date().toISOString()} ${lane.name}: ${String(error)}`),
      );
    }
  }
  const ended = Promise.all(lanes.map(drive));

  async function stop() {
    running = false;
    await ended;
  }

  return {
    attempts: () => serial,
    /** Lets every lane have two more answers, so that the load has outlasted the disruption. Returns the failures. */
    async finish(): Promise<string[]> {
      const goals = lanes.map((lane) => lane.answered + 2);
      await eventually('more answers', async () => {
        if (failures.length === 0 && lanes.some((lane, at) => lane.answered < goals[at]!)) throw new Error('too few');
      });
      await stop();
      return failures;
    },
    [Symbol.asyncDispose]: stop,
  };
}

/** Keeps calls to the fixture's `wait` running on each server, and checks that each gets its own answer. */
export function startLoad(client: Client, servers: string[]) {
  const wait = (server: string, ms: number) => async (label: string) => {
    const answer = await callText(client, `${server}_wait`, { ms, label });
    if (answer !== label) throw new Error(`${label} got the answer ${answer}`);
  };
  return keepTrying(servers.flatMap((server) => CALL_MS.map((ms): Lane => [server, wait(server, ms)])));
}
