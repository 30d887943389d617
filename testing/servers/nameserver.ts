// A nameserver that answers queries for IPv4 addresses from a table, and remembers what it was asked.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';

export async function startNameserver(addresses: Record<string, string[]>, port = 0) {
  const asked: string[] = [];
  const socket = createSocket('udp4', (query, from) => {
    const labels: string[] = [];
    let at = 12;
    for (let size = query.readUInt8(at++); size > 0; size = query.readUInt8(at++)) {
      labels.push(query.toString('latin1', at, (at += size)));
    }
    const name = labels.join('.').toLowerCase();
    asked.push(name);
    const found = query.readUInt16BE(at) === 1 ? (addresses[name] ?? []) : [];
    const head = [0x81, addresses[name] ? 0x80 : 0x83, 0, 1, 0, found.length, 0, 0, 0, 0];
    const records = found.flatMap((one) => [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, ...one.split('.').map(Number)]);
    const answer = [query.subarray(0, 2), Buffer.from(head), query.subarray(12, at + 4), Buffer.from(records)];
    socket.send(answer, from.port, from.address);
  });
  await once(socket.bind(port, '127.0.0.1'), 'listening');
  return { asked, address: `127.0.0.1:${socket.address().port}`, [Symbol.dispose]: () => void socket.close() };
}
