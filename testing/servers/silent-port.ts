// A port that gives no answer to a new connection, as behind a NetworkPolicy: its queue is full, and nothing empties it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';

const LISTEN = `
  const server = net.createServer().listen({ host: process.argv[1], port: 0, backlog: 1 }, () => {
    fs.writeSync(1, String(server.address().port));
    fs.readSync(0, Buffer.alloc(1));
    process.exit();
  });`;

export async function silentPort(host: string) {
  const child = spawn(process.execPath, ['-e', LISTEN, host]);
  const port = Number(await once(child.stdout, 'data'));
  // Linux queues one more than the backlog.
  const queued = [connect(port, host), connect(port, host)];
  await Promise.all(queued.map((socket) => once(socket, 'connect')));
  return {
    port,
    [Symbol.dispose]() {
      for (const socket of queued) socket.destroy();
      child.kill();
    },
  };
}
