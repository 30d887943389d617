// A child and all that it starts, ended together.
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { UpstreamFailure } from '../../failure.ts';
import { LineSplitter } from '../../../../net/lines.ts';

export interface Program {
  command: string[];
  env: Record<string, string | undefined>;
  cwd?: string;
  /** Whether a window's project, where it is known, replaces `cwd`. */
  startsInProject?: boolean;
  /** Takes the secrets out of what the program prints. */
  mask: (output: string) => string;
  /** Removes what was made for one run of the program. */
  cleanUp?: () => Promise<void>;
  /** For a program that leaves something outside its process group: each run's own command, and one that removes that. */
  eachRun?: () => { command: string[]; teardown: string[] };
}

export interface Ending {
  /** Such as "exited with code 3". */
  how: string;
  lastOutput: string;
}

const PATIENCE_MS = 1500;
const TEARDOWN_MS = 10_000;
const KEPT_LINES = 12;
const LINE_BYTES = 2048;
const LINES_PER_SECOND = 200;

function cannotStart(file: string, error: unknown): string {
  const { code } = error as NodeJS.ErrnoException;
  return `could not start: ${code === 'ENOENT' ? `"${file}" was not found` : `${code} on "${file}"`}`;
}

export class ProcessGroup {
  readonly child: ChildProcessWithoutNullStreams;
  readonly ended: Promise<Ending>;
  readonly #onOutput: (line: string) => void;
  readonly #program: Program;
  readonly #lastLines: Buffer[] = [];
  #allowance = { second: 0, left: 0 };
  #running = true;

  constructor(program: Program, onOutput: (line: string) => void) {
    const { env, cwd } = program;
    const { command, teardown } = program.eachRun?.() ?? { command: program.command, teardown: [] };
    const [file = '', ...args] = command;
    this.#program = program;
    this.#onOutput = onOutput;
    try {
      this.child = spawn(file, args, { env, cwd, detached: true });
    } catch (error) {
      throw new UpstreamFailure('ProcessExited', `the server's process ${cannotStart(file, error)}`);
    }
    // A write to a child that has died is reported as its exit.
    this.child.stdin.on('error', () => {});
    const output = this.readOutput(this.child.stderr);
    this.ended = this.#untilEnded(file, teardown).then((how) => {
      output.flush();
      return { how, lastOutput: this.lastOutput };
    });
  }

  get lastOutput(): string {
    return this.#program.mask(this.#lastLines.join('\n'));
  }

  /** Drains a stream as log lines. A flood is cut down, so that it cannot fill the log or stall the child. */
  readOutput(stream: NodeJS.ReadableStream): LineSplitter {
    const note = (bytes: Buffer): void => this.note(bytes);
    const lines = new LineSplitter(LINE_BYTES, { line: note, overlong: note });
    stream.on('data', (chunk: Buffer) => lines.push(chunk));
    return lines;
  }

  note(bytes: Buffer): void {
    const line = bytes.subarray(0, LINE_BYTES);
    if (this.#lastLines.push(line) > KEPT_LINES) this.#lastLines.shift();
    const second = Math.floor(Date.now() / 1000);
    if (second !== this.#allowance.second) this.#allowance = { second, left: LINES_PER_SECOND };
    if (this.#allowance.left-- > 0) this.#onOutput(this.#program.mask(line.toString().trimEnd()));
  }

  /** Closes its input, then asks it to end, then makes it. */
  async stop(): Promise<void> {
    this.child.stdin.end();
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      await Promise.race([this.ended, sleep(PATIENCE_MS, undefined, { ref: false })]);
      if (this.#running) this.signal(signal);
    }
    await this.ended;
    await this.#program.cleanUp?.();
  }

  signal(signal: NodeJS.Signals): void {
    try {
      if (this.child.pid !== undefined) process.kill(-this.child.pid, signal);
    } catch {
      // The group is gone already.
    }
  }

  async #untilEnded(file: string, teardown: string[]): Promise<string> {
    const { child } = this;
    const watchdog = child.pid === undefined ? undefined : startWatchdog(child.pid, teardown, this.#program);
    const drained = new Promise((resolve) => child.once('close', resolve));
    const how = await new Promise<string>((resolve) => {
      child.once('exit', (code, signal) => resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`));
      child.once('error', (error) => resolve(cannotStart(file, error)));
    });
    this.#running = false;
    this.signal('SIGKILL');
    await watchdog?.();
    // Its last words may still be in the pipes, but a process that left the group can hold them open for ever.
    await Promise.race([drained, sleep(200)]);
    child.stdout.destroy();
    child.stderr.destroy();
    return how;
  }
}

/**
 * When this process is killed outright, the pipe closes and the shell ends the group. An image with no shell needs
 * none: there, the end of this process is the end of the container. The result is to be called once the group has ended.
 */
function startWatchdog(group: number, teardown: string[], { env }: Program): () => Promise<unknown> {
  const script = 'read -r _ || { kill -TERM "-$0"; sleep 1; kill -KILL "-$0"; }; exec "$@"';
  const shell = spawn('/bin/sh', ['-c', script, String(group), ...teardown], {
    env: teardown.length > 0 ? env : undefined,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const done = once(shell, 'exit').catch(() => {});
  shell.stdin.on('error', () => {});
  return async () => {
    shell.stdin.end('\n');
    if (teardown.length > 0) await Promise.race([done, sleep(TEARDOWN_MS, undefined, { ref: false })]);
  };
}
