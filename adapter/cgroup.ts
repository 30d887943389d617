// Reads how much of its memory limit this process's container has used.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { MemoryGauge, MemoryUse } from '../mcp/client/pool/memory-admission.ts';

/** Version 1 gives a number near 2⁶³ where there is no limit. */
const NO_LIMIT = 2 ** 60;

const read = (folder: string, file: string): string => readFileSync(join(folder, file), 'utf8');

function statOf(folder: string): (name: string) => number {
  const text = read(folder, 'memory.stat');
  return (name) => Number(new RegExp(`^${name} (\\d+)$`, 'm').exec(text)?.[1] ?? 0);
}

// The kernel drops cached files before it kills anything, so they do not count. Files in a tmpfs cannot be dropped, and
// a program whose mapped code is dropped only reads it back, so those two do.

function readV2(folder: string): MemoryUse {
  const stat = statOf(folder);
  const droppable = Math.max(stat('file') - stat('shmem') - stat('file_mapped'), 0) + stat('slab_reclaimable');
  return { limit: Number(read(folder, 'memory.max')), used: Number(read(folder, 'memory.current')) - droppable };
}

/** Version 1 does not say how much of the kernel's own memory can be reclaimed, so that is left to the margin. */
function readV1(folder: string): MemoryUse {
  const stat = statOf(folder);
  const used = stat('total_rss') + stat('total_shmem') + stat('total_mapped_file');
  return { limit: stat('hierarchical_memory_limit'), used };
}

function locate(root: string): MemoryGauge {
  const own = read(root, 'proc/self/cgroup');
  const v1 = /^\d+:(?:\w+,)*memory(?:,\w+)*:(.*)$/m.exec(own)?.[1];
  const mount = join(root, 'sys/fs/cgroup', v1 === undefined ? '' : 'memory');
  const named = join(mount, v1 ?? /^0::(.*)$/m.exec(own)?.[1] ?? '');
  // A container often has its own cgroup mounted as the root, while /proc names it by its path on the node.
  const folder = existsSync(named) ? named : mount;
  return () => (v1 === undefined ? readV2 : readV1)(folder);
}

/** Undefined where there is no limit, or where the runtime hides the cgroup. */
export function cgroupGauge(root = '/'): MemoryGauge | undefined {
  try {
    const gauge = locate(root);
    const { limit, used } = gauge();
    return limit > 0 && limit < NO_LIMIT && used > 0 ? gauge : undefined;
  } catch {
    return undefined;
  }
}
