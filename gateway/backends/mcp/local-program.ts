// Under `cortex dev`, a `command` that serves HTTP: started, restarted with backoff, and watched until it listens.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { outputMask } from '../../../guardrails-sidecar/redaction/redact.ts';
import { Cancellation } from '../../../mcp/protocol/cancellation.ts';
import { backoffMs, failuresAfter } from '../../../net/backoff.ts';
import { UpstreamFailure } from '../../../mcp/client/failure.ts';
import { ProcessGroup, type Program } from '../../../mcp/client/transport/stdio/process-group.ts';
import type { Program as ProgramRoute } from '../../../routes/table.ts';
import { credentialsIn } from '../../../telemetry/mask.ts';

export interface ProgramEvents {
  listening(): void;
  failed(failure: UpstreamFailure): void;
  output(line: string): void;
}

/** A container outlives the command that started it, so each gets a name by which it is removed. */
function containerRun([engine = '', run = '', ...rest]: string[]): { command: string[]; teardown: string[] } {
  const name = `cortex-${randomUUID()}`;
  // `rm --force` of Podman would wait ten seconds for a process that ignores SIGTERM.
  const teardown = ['/bin/sh', '-c', '"$0" kill "$1"; "$0" rm --force --volumes "$1"', engine, name];
  return { command: [engine, run, `--name=${name}`, ...rest], teardown };
}

export const programOf = ({ secrets, container, ...program }: ProgramRoute): Program => ({
  ...program,
  eachRun: container ? () => containerRun(program.command) : undefined,
  mask: outputMask([...secrets, ...credentialsIn(program.env)]),
});

async function accepts(port: number): Promise<boolean> {
  const socket = connect(port, 'localhost');
  const [attempt] = await Promise.allSettled([once(socket, 'connect')]);
  socket.destroy();
  return attempt.status === 'fulfilled';
}

export class LocalProgram {
  listening = false;
  readonly #stopped = new Cancellation();
  readonly #done: Promise<void>;

  /** It starts once `earlier`, the program that held the port before, has ended. */
  constructor({ program, port }: { program: Program; port: number }, events: ProgramEvents, earlier?: Promise<void>) {
    const supervise = async (): Promise<void> => {
      await earlier;
      for (let failures = 0; !this.#stopped.reason;) {
        const startedAt = Date.now();
        const failure = await this.#run(program, port, events).catch((error: unknown) =>
          UpstreamFailure.whileConnecting(error),
        );
        this.listening = false;
        if (!this.#stopped.reason) events.failed(failure);
        failures = failuresAfter(failures, startedAt);
        await this.#stopped.sleep(backoffMs(failures)).catch(() => {});
      }
    };
    this.#done = supervise();
  }

  stop(): Promise<void> {
    this.#stopped.cancel();
    return this.#done;
  }

  async #run(program: Program, port: number, events: ProgramEvents): Promise<UpstreamFailure> {
    if (await accepts(port))
      return new UpstreamFailure('Unreachable', `another program already listens on port ${port}`);
    const group = new ProcessGroup(program, (line) => events.output(line));
    group.readOutput(group.child.stdout);
    const stop = (): void => {
      group.signal('SIGTERM');
      void group.stop();
    };
    this.#stopped.on(stop);
    using poll = setInterval(() => {
      void accepts(port).then((open) => {
        if (!open || this.listening || group.child.exitCode !== null) return;
        clearInterval(poll);
        this.listening = true;
        events.listening();
      });
    }, 50);
    const { how, lastOutput } = await group.ended;
    this.#stopped.off(stop);
    return new UpstreamFailure('ProcessExited', `the server's process ${how}`, { detail: lastOutput });
  }
}
