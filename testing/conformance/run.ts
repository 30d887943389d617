import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { glob, mkdtemp, readFile, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parse } from 'yaml';

export type Revision = '2025-11-25' | '2026-07-28';

export interface ScenarioResult {
  scored: boolean;
  passed: number;
  failed: number;
  warnings: number;
  skipped?: number;
  /** The failed checks, and also those that warned. */
  failures: { id: string; message: string }[];
}

interface Check {
  id: string;
  description: string;
  status: string;
  errorMessage?: string;
}

const SUITE = dirname(createRequire(import.meta.url).resolve('@modelcontextprotocol/conformance/package.json'));
const TIME_LIMIT_MS = 180_000;

export const runConformance = (url: string, revision: Revision) => runScenarios('server', ['--url', url], revision);

/** Each scenario is posted to `player`, which answers when it has acted as the client. */
export function runClientConformance(player: string, revision: Revision) {
  const command = `${process.execPath} ${join(import.meta.dirname, 'client-driver.ts')} ${player}`;
  return runScenarios('client', ['--command', command, '--timeout', String(TIME_LIMIT_MS)], revision);
}

async function runScenarios(side: 'server' | 'client', args: string[], revision: Revision) {
  const scored: string[] = parse(await readFile(join(SUITE, 'requirements', `${revision}.yaml`), 'utf8'))[side];
  const output = await mkdtemp(join(tmpdir(), 'conformance-'));
  try {
    const stderr = await runSuite([side, ...args, '--requirements', revision, '--output-dir', output]);
    const results: Record<string, ScenarioResult> = {};
    for await (const file of glob('**/checks.json', { cwd: output })) {
      const folder = dirname(file);
      const scenario = folder.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, '');
      const checks: Check[] = JSON.parse(await readFile(join(output, folder, 'checks.json'), 'utf8'));
      results[scenario] = tally(checks, scored.includes(scenario));
    }
    const missing = scored.filter((scenario) => !results[scenario]);
    if (missing.length > 0) throw new Error(`The suite left no result for ${missing.join(', ')}:\n${stderr}`);
    return results;
  } finally {
    await rm(output, { recursive: true, force: true });
  }
}

// The exit code only repeats what the checks say.
async function runSuite(args: string[]) {
  const suite = spawn(process.execPath, [join(SUITE, 'dist/index.js'), ...args], {
    stdio: ['ignore', 'ignore', 'pipe'],
    timeout: TIME_LIMIT_MS,
  });
  const [stderr, [, signal]] = await Promise.all([text(suite.stderr), once(suite, 'close')]);
  if (signal) throw new Error(`The suite was stopped by ${signal}; its limit is ${TIME_LIMIT_MS} ms:\n${stderr}`);
  return stderr;
}

function tally(checks: Check[], scored: boolean): ScenarioResult {
  const having = (status: string) => checks.filter((check) => check.status === status);
  return {
    scored,
    passed: having('SUCCESS').length,
    failed: having('FAILURE').length,
    warnings: having('WARNING').length,
    skipped: having('SKIPPED').length,
    failures: [...having('FAILURE'), ...having('WARNING')].map(({ id, errorMessage, description }) => ({
      id,
      message: errorMessage ?? description,
    })),
  };
}
