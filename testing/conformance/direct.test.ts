import { beforeAll, describe, expect, test } from 'vitest';
import { startFixture } from '../fixture.ts';
import { EXPECTED_CHECKS } from './expected.ts';
import { runConformance, type ScenarioResult } from './run.ts';

describe.each([
  { era: 'legacy', revision: '2025-11-25', scoredCount: 30 },
  { era: 'modern', revision: '2026-07-28', scoredCount: 37 },
] as const)('the $era fixture, under $revision', ({ era, revision, scoredCount }) => {
  const expected = EXPECTED_CHECKS[revision];
  let results: Record<string, ScenarioResult>;

  beforeAll(async () => {
    const fixture = await startFixture(['--era', era]);
    results = await runConformance(fixture.url, revision).finally(fixture.stop);
  });

  test('is held to every scored scenario', () => {
    const scored = Object.keys(results).filter((scenario) => results[scenario]!.scored);
    expect(scored).toHaveLength(scoredCount);
    expect(Object.keys(expected)).toEqual(expect.arrayContaining(scored));
  });

  test.each(Object.entries(expected))('passes %s with %i checks', (scenario, passed) => {
    expect(results[scenario]).toMatchObject({ passed, failed: 0, warnings: 0, skipped: 0, failures: [] });
  });
});
