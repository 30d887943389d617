// The stdio transport: one process, with one message on each line of its input and output.
import { basename } from 'node:path';
import { LIMITS } from '../../../protocol/limits.ts';
import { UpstreamFailure } from '../../failure.ts';
import { EDGE_BYTES, LineSplitter } from '../../../../net/lines.ts';
import { outlineOf } from '../outline.ts';
import { removeBrokenInstall } from './npx-cache.ts';
import { ProcessGroup, type Program } from './process-group.ts';
import { malformed, tooLarge } from '../parse.ts';
import { explainSilence, stalledInstall } from './silence.ts';
import { MESSAGE_START, readStdoutLine } from './stdout-line.ts';
import type { Outgoing, Receiver, Sending, Transport } from '../transport.ts';

export class StdioTransport implements Transport {
  readonly kind = 'stdio';
  readonly stateful = true;
  readonly #group: ProcessGroup;
  readonly #receiver: Receiver;

  constructor(program: Program, receiver: Receiver, onOutput: (line: string) => void) {
    const group = new ProcessGroup(program, onOutput);
    this.#group = group;
    this.#receiver = receiver;
    // The start of the message on the unfinished line. The line's own start may be a long progress bar.
    let head = '';
    const lines = new LineSplitter(LIMITS.messageBytes, {
      line(bytes) {
        const { messages, text, broken } = readStdoutLine(bytes);
        if (text?.length) group.note(text);
        for (const message of messages) receiver.receive(message);
        if (broken) receiver.unreadable(outlineOf(broken.bytes, broken.bytes), malformed(broken.error));
      },
      overlong: (_lineStart, tail) => receiver.unreadable(outlineOf(Buffer.from(head, 'latin1'), tail), tooLarge()),
    });
    group.child.stdout.on('data', (chunk: Buffer) => {
      lines.push(chunk);
      const lineStart = chunk.lastIndexOf(0x0a) + 1;
      if (lineStart > 0) head = '';
      if (lineStart === chunk.length || head.length >= EDGE_BYTES) return;
      head += chunk.toString('latin1', lineStart);
      const start = head.search(MESSAGE_START);
      head = start < 0 ? head.slice(-32) : head.slice(start);
    });
    const isNpx = basename(program.command[0] ?? '') === 'npx';
    if (isNpx) void stalledInstall(group).then((failure) => failure && receiver.close(failure));
    void group.ended.then(async ({ how, lastOutput }) => {
      lines.flush();
      if (isNpx) await removeBrokenInstall(lastOutput);
      const message = `the server's process ${how}`;
      return receiver.close(new UpstreamFailure('ProcessExited', message, { detail: lastOutput }));
    });
  }

  send({ body, id }: Outgoing): Sending {
    const { stdin } = this.#group.child;
    if (id !== undefined && stdin.writableLength > LIMITS.bytes.each) {
      const failure = new UpstreamFailure('AtCapacity', "the server's process is not reading its input");
      queueMicrotask(() => this.#receiver.failed(id, failure));
      return {};
    }
    // Corking makes one write of all the messages that this turn of the event loop sends.
    if (!stdin.writableCorked) {
      stdin.cork();
      setImmediate(() => stdin.uncork());
    }
    for (const part of typeof body === 'string' ? [`${body}\n`] : [body, '\n']) stdin.write(part);
    return {};
  }

  explainSilence(message: string): Promise<UpstreamFailure> {
    return explainSilence(this.#group, message);
  }

  close(): Promise<void> {
    return this.#group.stop();
  }
}
