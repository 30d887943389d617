// Dev servers bind loopback, where nothing outside the pod reaches them. This carries bytes to the declared ones.
import { once } from 'node:events';
import { connect, createServer, type LookupFunction, type Server, type Socket } from 'node:net';
import type { Forward } from './bundle.ts';

/** Which of the two a server binds for "localhost" depends on its runtime. */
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
