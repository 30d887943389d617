// `image` servers under `cortex dev`, in a real Podman. The image holds this machine's Node.js and the fixture.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, globSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { librariesOf } from '../../test-e2e/harness/images/libraries.ts';
import { connect } from '../../testing/clients.ts';
import { secret, server, startDev } from '../../testing/cortex.ts';
import { FIXTURE } from '../../testing/fixture.ts';

// Podman makes a bridge and firewall rules, which must not be the machine's own.
const canRun =
  process.env.CORTEX_LOOPBACK_ONLY && process.getuid?.() === 0 && spawnSync('podman', ['--version']).status === 0;

describe.skipIf(!canRun)('an image server', { timeout: 180_000 }, () => {
  const [image, env] = ['localhost/fixture:1', { CORTEX_CONTAINER_ENGINE: 'podman' }];
  let folder: string;
  const podman = (...args) =>
    execFileSync('podman', args, { env: { ...process.env, ...env }, encoding: 'utf8', stdio: 'pipe' });
  const containers = () => podman('ps', '--all', '--quiet').split('\n').filter(Boolean);

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'cortex-podman-'));
    const at = (name) => join(folder, name);
    Object.assign(env, { CONTAINERS_CONF: at('containers.conf'), CONTAINERS_STORAGE_CONF: at('storage.conf') });
    writeFileSync(
      at('storage.conf'),
      `[storage]\ndriver = "overlay"\ngraphroot = "${at('images')}"\nrunroot = "${at('run')}"\n`,
    );
    // Raising a limit takes a capability that root in a sandbox may lack.
    const limits = '[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]\n';
    const engine = `[engine]\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\nruntime = "runc"\ntmp_dir = "${at('tmp')}"\n`;
    writeFileSync(at('containers.conf'), `${limits}${engine}[network]\nnetwork_config_dir = "${at('networks')}"\n`);
    for (const file of await librariesOf(process.execPath))
      cpSync(realpathSync(file), join(at('root'), /^(\/usr)?\/lib/.test(file) ? file : `/usr/lib/${basename(file)}`));
    cpSync(realpathSync(process.execPath), at('root/node'));
    cpSync(dirname(FIXTURE), at('root/fixture'), { recursive: true });
    writeFileSync(at('root/package.json'), '{"type":"module"}');
    execFileSync('tar', ['-cf', at('root.tar'), '-C', at('root'), '.']);
    podman('import', '--change', 'ENTRYPOINT ["/node", "/fixture/main.ts", "--era=legacy"]', at('root.tar'), image);
  }, 180_000);

  afterAll(() => {
    podman('rm', '--all', '--force', '--time=0');
    spawnSync('umount', [join(folder, 'images/overlay')]);
    rmSync(folder, { recursive: true });
  });

  const keyed = [
    { name: 'KEY', valueFrom: { secretKeyRef: { name: 'keys', key: 'KEY' } } },
    { name: 'HOME', value: '/elsewhere' },
    { name: 'CONTAINER_HOST', value: 'unix:///for-the-server-alone' },
  ];
  const files = [
    secret('keys', { KEY: 'planted-value' }),
    server('piped', { image, transport: 'stdio', args: ['--transport=stdio'], env: keyed, workingDir: '/fixture' }),
    server('web', { image, port: 3000, args: ['--transport=http', '--host=0.0.0.0', '--port=3000'], env: keyed }),
  ];

  test.each(['SIGTERM', 'SIGKILL'])(
    'runs over stdio and HTTP with no secret on a command line, and is gone after %s',
    async (signal) => {
      await using dev = await startDev(files, { env });
      await Promise.all([dev.says(/piped: \d+ tools/), dev.says(/web: \d+ tools/)]);
      await using client = await connect('v1', dev.url);
      const seen = { pid: 1, env: { KEY: 'planted-value', HOME: '/elsewhere' } };
      expect([await client.json('piped_whoami'), await client.json('web_whoami')]).toMatchObject([
        { ...seen, cwd: '/fixture' },
        seen,
      ]);
      const commandLines = spawnSync('cat', globSync('/proc/[0-9]*/cmdline'), { encoding: 'utf8' }).stdout;
      expect([commandLines.includes('--env=KEY\0'), commandLines.includes('KEY=planted-value')]).toEqual([true, false]);
      expect(containers().length).toBeGreaterThanOrEqual(2);
      await dev.kill(signal);
      await expect.poll(containers, { interval: 500, timeout: 60_000 }).toEqual([]);
    },
  );
});
