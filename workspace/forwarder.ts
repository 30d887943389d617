// Forwards connections to the declared dev servers, which bind loopback and so cannot be reached from outside the pod.
import { once } from 'node:events';
import { connect, createServer, type LookupFunction, type Server, type Socket } from 'node:net';
import type { Forward } from './bundle.ts';

/** Both addresses are tried, because a server's runtime decides which of them "localhost" means. */
const bothLoopbacks: LookupFunction = (_name, _options, done) =>
  done(null, [
    { address: '127.0.0.1', family: 4 },
    { address: '::1', family: 6 },
  ]);

function carry(caller: Socket, port: number): void {
  const options = { port, lookup: bothLoopbacks, autoSelectFamily: true, allowHalfOpen: true, noDelay: true };
  const app = connect(options);
  caller.on('error', () => app.destroy()).on('close', () => app.destroySoon());
  app.on('error', () => caller.resetAndDestroy());
  caller.pipe(app).pipe(caller);
}

export class Forwarder {
  readonly #open = new Map<string, Server>();

  async follow(forwards: Forward[]): Promise<void> {
    const wanted = new Map(forwards.map((forward) => [`${forward.outer}:${forward.port}`, forward]));
    for (const [key, server] of this.#open) {
      if (wanted.has(key)) continue;
      server.close();
      this.#open.delete(key);
    }
    for (const [key, { port, outer }] of wanted) {
      if (this.#open.has(key)) continue;
      const server = createServer({ allowHalfOpen: true, noDelay: true }, (caller) => carry(caller, port));
      await once(server.listen(outer), 'listening');
      this.#open.set(key, server);
    }
  }
}
