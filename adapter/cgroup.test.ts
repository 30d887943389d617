import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { cgroupGauge } from './cgroup.ts';

function reading(own: string, files: Record<string, string | number>) {
  const root = mkdtempSync(join(tmpdir(), 'cortex-cgroup-'));
  const mounted = Object.entries(files).map(([name, text]) => [`sys/fs/cgroup/${name}`, text] as const);
  for (const [name, text] of [['proc/self/cgroup', own] as const, ...mounted]) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), `${text}\n`);
  }
  const use = cgroupGauge(root)?.();
  rmSync(root, { recursive: true });
  return use;
}

const V1 = '5:cpu,cpuacct:/other\n4:memory:/kubepods/pod\n0::/';
const v1Stat = (limit: string) =>
  `rss 1\nhierarchical_memory_limit ${limit}\ntotal_cache 700\ntotal_rss 200\ntotal_rss_huge 50\ntotal_shmem 30\ntotal_mapped_file 4`;

test('version 1 is found at its path or at the root, and cached files do not count', () => {
  for (const file of ['memory/memory.stat', 'memory/kubepods/pod/memory.stat'])
    expect(reading(V1, { [file]: v1Stat('1000') })).toEqual({ limit: 1000, used: 234 });
});

test('in version 2, what counts does not depend on how much is cached', async () => {
  const bytes = fc.integer({ min: 1, max: 2 ** 30 });
  const sizes = fc.record({ anon: bytes, kernel: bytes, shmem: bytes, mapped: bytes, cached: bytes, slab: bytes });
  const property = fc.property(sizes, ({ anon, kernel, shmem, mapped, cached, slab }) => {
    const file = shmem + mapped + cached;
    const stat = `anon ${anon}\ninactive_file 7\nfile ${file}\nshmem ${shmem}\nfile_mapped ${mapped}\nslab_reclaimable ${slab}`;
    const files = { 'memory.max': 2 ** 33, 'memory.current': anon + kernel + file + slab, 'memory.stat': stat };
    expect(reading('0::/', files)).toEqual({ limit: 2 ** 33, used: anon + kernel + shmem + mapped });
  });
  await fc.assert(property, { seed: 16, numRuns: 20 });
});

test('there is no gauge without a limit or without the files', () => {
  expect(reading(V1, { 'memory/memory.stat': v1Stat('9223372036854771712') })).toBeUndefined();
  expect(reading('0::/', { 'memory.max': 'max', 'memory.current': 5, 'memory.stat': 'anon 5' })).toBeUndefined();
  expect(reading('0::/', {})).toBeUndefined();
});
