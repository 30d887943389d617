import { LIMITS } from '../../../protocol/limits.ts';
import { UpstreamFailure } from '../../failure.ts';
import { LineSplitter } from '../../../../net/lines.ts';
import { outlineOf } from '../outline.ts';
import { ProcessGroup, type Program } from './process-group.ts';
import { malformed, tooLarge } from '../parse.ts';
import { readStdoutLine } from './stdout-line.ts';
import type { Outgoing, Receiver, Sending, Transport } from '../transport.ts';

const SENT: Sending = {};

interface Launch {
  program: Program;
  /** Clears up after the process. */
  leave?: () => Promise<void>;
}

export class StdioTransport implements Transport {
  readonly kind = 'stdio';
  readonly stateful = true;
  readonly #group: ProcessGroup;
  readonly #receiver: Receiver;
  readonly #leave: Launch['leave'];

  constructor({ program, leave }: Launch, receiver: Receiver, onOutput: (line: string) => void) {
    const group = new ProcessGroup(program, onOutput);
    this.#group = group;
    this.#receiver = receiver;
    this.#leave = leave;
    const lines = new LineSplitter(LIMITS.messageBytes, {
      line(bytes) {
        const { messages, text, broken } = readStdoutLine(bytes);
        if (text?.length) group.note(text);
        for (const message of messages) receiver.receive(message);
        if (broken) receiver.unreadable(outlineOf(broken.bytes, broken.bytes), malformed(broken.error));
      },
      overlong: (head, tail) => receiver.unreadable(outlineOf(head, tail), tooLarge()),
    });
    group.child.stdout.on('data', (chunk: Buffer) => lines.push(chunk));
    void group.ended.then(({ how, lastOutput }) => {
      lines.flush();
      receiver.closed(new UpstreamFailure('ProcessExited', `the server's process ${how}`, { detail: lastOutput }));
    });
  }

  send({ body, id }: Outgoing): Sending {
    const { stdin } = this.#group.child;
    if (id !== undefined && stdin.writableLength > LIMITS.bytes.each) {
      const failure = new UpstreamFailure('AtCapacity', "the server's process is not reading its input");
      queueMicrotask(() => this.#receiver.failed(id, failure));
      return SENT;
    }
    // One write for all that this turn of the event loop sends.
    if (!stdin.writableCorked) {
      stdin.cork();
      setImmediate(() => stdin.uncork());
    }
    for (const part of typeof body === 'string' ? [`${body}\n`] : [body, '\n']) stdin.write(part);
    return SENT;
  }

  async close(): Promise<void> {
    await this.#group.stop();
    await this.#leave?.();
  }
}
