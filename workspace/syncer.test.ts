import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as toml from '@decimalturn/toml-patch';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { folderWith } from '../testing/command.ts';
import { BUNDLE_KEYS, packBundle, type Bundle } from './bundle.ts';
import { Syncer } from './syncer.ts';

async function synced(agent: Bundle['agent'], file: string, before?: string) {
  const home = folderWith(before === undefined ? {} : { [file]: before });
  const bundle = folderWith({
    [BUNDLE_KEYS.token]: 'secret',
    [BUNDLE_KEYS.bundle]: packBundle({ agent, files: [], forwards: [] }),
  });
  const [checkout, state, runtime] = [folderWith({}), folderWith({}), folderWith({})];
  await new Syncer({ home, bundle, checkout, state, runtime }, pino({ enabled: false })).start();
  return readFileSync(join(home, file), 'utf8');
}

test.for([
  [undefined, 'danger-full-access'],
  ['# mine\n[tui]\nratio = 1.0\n', 'danger-full-access'],
  ['model = "m"\n\n[mcp_servers.own]\ncommand = "x"\n', 'danger-full-access'],
  ['sandbox_mode = "read-only"\n', 'read-only'],
])("Codex's config %j gets the sandbox mode %s, and keeps the rest", async ([before, mode]) => {
  const after = await synced('codex', '.codex/config.toml', before);
  expect(toml.parse(after)).toMatchObject({ sandbox_mode: mode, mcp_servers: { cortex: { url: expect.any(String) } } });
  for (const line of before?.split('\n') ?? []) expect(after).toContain(line);
});

test.for<[object | undefined, object]>([
  [undefined, { '/workspace': 'TRUST_FOLDER' }],
  [{ '/tmp': 'DO_NOT_TRUST' }, { '/tmp': 'DO_NOT_TRUST', '/workspace': 'TRUST_FOLDER' }],
  [{ '/workspace': 'DO_NOT_TRUST' }, { '/workspace': 'DO_NOT_TRUST' }],
])("Gemini's trusted folders %j become %j", async ([before, after]) => {
  expect(JSON.parse(await synced('gemini', '.gemini/trustedFolders.json', JSON.stringify(before)))).toEqual(after);
});
