import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { EXPECTED_CHECKS } from '../../testing/conformance/expected.ts';
import { runConformance, type Revision, type ScenarioResult } from '../../testing/conformance/run.ts';
import { startFixture } from '../../testing/fixture.ts';
import { fixtureCommand, server, startAdapter, startDev } from '../../testing/cortex.ts';

/** The scenarios that do not hold with a legacy server, and why. docs/protocol.md lists the same. */
const NOT_WITH_A_LEGACY_SERVER: Record<string, string> = {
  'input-required-result-basic-elicitation': 'it demands the key "user_name", and a legacy question has no key',
  'input-required-result-ignore-extra-params': 'it answers under that key before any question is asked',
  'input-required-result-capability-check': 'it varies capabilities by request, and a session declares them once',
  'tasks-required-task-error': 'it demands -32021 for a client with no tasks, and Cortex runs the task for that client',
};

const stops: (() => Promise<unknown>)[] = [];
afterAll(() => Promise.all(stops.map((stop) => stop())));

function kept<T extends { stop(): Promise<unknown> }>(running: T): T {
  stops.push(() => running.stop());
  return running;
}

const behindGateway = async (spec: object) => `${kept(await startDev([server('fixture', spec)])).origin}/fixture/mcp`;
const adapterOver = async (era: string) => kept(await startAdapter(fixtureCommand(era))).url;

const PATHS: Record<string, (era: string) => Promise<string>> = {
  'the gateway': async (era) => behindGateway({ url: kept(await startFixture(['--era', era])).url }),
  'the adapter': adapterOver,
  'the gateway and the adapter': async (era) => behindGateway({ url: await adapterOver(era) }),
};
const cases = Object.keys(PATHS).flatMap((path) =>
  ['legacy', 'modern'].flatMap((era) =>
    (['2025-11-25', '2026-07-28'] as Revision[]).map((revision) => ({ path, era, revision })),
  ),
);

describe.each(cases)('$revision through $path to a $era server', ({ path, era, revision }) => {
  let results: Record<string, ScenarioResult>;

  beforeAll(async () => {
    results = await runConformance(await PATHS[path]!(era), revision);
    await Promise.all(stops.splice(0).map((stop) => stop()));
  }, 200_000);

  // Cortex answers a list as JSON, which leaves that scenario no stream to check.
  const expected = { ...EXPECTED_CHECKS[revision], 'server-sse-multiple-streams': 1 };
  const excepted = era === 'legacy' && revision === '2026-07-28' ? NOT_WITH_A_LEGACY_SERVER : {};

  test('passes each scenario with all of its checks', () => {
    const held = Object.entries(expected).filter(([scenario]) => !excepted[scenario]);
    const seen = held.map(([scenario]) => [scenario, results[scenario]!.passed, results[scenario]!.failures]);
    expect(seen).toEqual(held.map(([scenario, passed]) => [scenario, passed, []]));
  });
});
