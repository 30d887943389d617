// The connections that a process group has asked for and got no answer to, as when a NetworkPolicy drops its packets.
// Only Linux shows them. Elsewhere there are none.
import { readdir, readFile, readlink } from 'node:fs/promises';
import { SocketAddress } from 'node:net';
import { bracketed, unmapped } from '../../../../net/addresses.ts';

const SYN_SENT = '02';

export interface PendingConnections {
  /** How many processes the group has. */
  processes: number;
  /** Each as `address:port`. */
  peers: string[];
}

// A process may end at any moment, and take its files along.
const read = (path: string): Promise<string> => readFile(path, 'utf8').catch(() => '');
const list = (path: string): Promise<string[]> => readdir(path).catch(() => []);

/** The kernel writes an address as words of four bytes, each with its low byte first. */
function peerOf(field: string): string {
  const [hex = '', port = ''] = field.split(':');
  const bytes = Buffer.from(hex, 'hex').swap32();
  const groups = bytes.toString('hex').replace(/(.{4})(?!$)/g, '$1:');
  const address = bytes.length === 4 ? bytes.join('.') : new SocketAddress({ address: groups, family: 'ipv6' }).address;
  return `${bracketed(unmapped(address))}:${parseInt(port, 16)}`;
}

async function peersOf(pid: string): Promise<string[]> {
  const files = await list(`/proc/${pid}/fd`);
  const own = await Promise.all(files.map((file) => readlink(`/proc/${pid}/fd/${file}`).catch(() => '')));
  const tables = await Promise.all(['tcp', 'tcp6'].map((table) => read(`/proc/${pid}/net/${table}`)));
  const rows = tables.flatMap((table) => table.split('\n')).map((row) => row.trim().split(/\s+/));
  return rows.flatMap(({ 2: peer = '', 3: state, 9: inode }) =>
    state === SYN_SENT && own.includes(`socket:[${inode}]`) ? peerOf(peer) : [],
  );
}

export async function pendingConnections(group: number | undefined): Promise<PendingConnections> {
  const members: string[] = [];
  for (const pid of (await list('/proc')).filter(Number)) {
    const [, itsGroup] = /^.*\) \S+ \d+ (\d+)/s.exec(await read(`/proc/${pid}/stat`)) ?? [];
    if (Number(itsGroup) === group) members.push(pid);
  }
  return { processes: members.length, peers: [...new Set((await Promise.all(members.map(peersOf))).flat())] };
}
