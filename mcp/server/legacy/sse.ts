// The 2024 transport (GET /sse with POST /messages), and the single message with no session at POST /sse.
import { randomUUID } from 'node:crypto';
import { CODE, Refusal } from '../../protocol/errors.ts';
import type { RequestContext } from '../caller.ts';
import type { ClientMessage } from '../parse.ts';
import { serveLegacy } from './handler.ts';
import { LegacySession } from './session.ts';
import { clientOf } from './ids.ts';

/** These sessions live in one replica, so there is no other replica to tell. */
const broadcast = (): Promise<void> => Promise.resolve();

export class SseHandler {
  readonly #sessions = new Map<string, LegacySession>();

  open({ caller, writer, inFlight, newHandle }: RequestContext, messagesPath: string): void {
    const id = newHandle();
    const session = new LegacySession(caller.identity, clientOf({}), randomUUID());
    inFlight.keepOpen(writer, () => writer.finish(), true);
    this.#sessions.set(id, session);
    writer.response.once('close', () => {
      this.#sessions.delete(id);
      session.end(caller);
    });
    writer.canStream = true;
    writer.send([`${messagesPath}?sessionId=${id}`], 'endpoint');
    session.attach(caller, writer);
  }

  async post(context: RequestContext, id: string, message: ClientMessage): Promise<void> {
    const session = this.#sessions.get(id);
    const writer = session?.identity === context.caller.identity ? session.stream : undefined;
    if (!session || !writer) {
      if (context.forwardTo(id)) return;
      throw new Refusal(404, CODE.noSession, 'Session not found: open the event stream again');
    }
    context.writer.finish(undefined, 202);
    const reply = await serveLegacy({ ...context, session, writer, broadcast }, message);
    if (reply) writer.send(reply);
  }

  async once(context: RequestContext, message: ClientMessage): Promise<void> {
    const { caller, writer } = context;
    const session = new LegacySession(caller.identity, clientOf({}));
    writer.canStream = writer.mustStream = false;
    writer.onAbandon = () => session.end(caller);
    const reply = await serveLegacy({ ...context, session, writer, broadcast }, message);
    writer.finish(reply, reply ? 200 : 204);
    session.end(caller);
  }
}
