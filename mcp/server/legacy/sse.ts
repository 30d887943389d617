// The 2024 transport (GET /sse with POST /messages), and the single message with no session at POST /sse.
import { CODE, Refusal } from '../../protocol/errors.ts';
import type { RequestContext } from '../caller.ts';
import type { ClientMessage } from '../parse.ts';
import { serveLegacy } from './handler.ts';
import { LegacySession } from './session.ts';
import { clientOf } from './ids.ts';
import type { InFlight } from '../http/in-flight.ts';

/** Such a session lives in one replica, so there is nobody to tell. */
const share = (): Promise<void> => Promise.resolve();

export class SseHandler {
  readonly #inFlight: InFlight;
  readonly #newHandle: () => string;
  readonly #sessions = new Map<string, LegacySession>();

  constructor(inFlight: InFlight, newHandle: () => string) {
    this.#inFlight = inFlight;
    this.#newHandle = newHandle;
  }

  open({ caller, writer }: RequestContext, messagesPath: string): void {
    const id = this.#newHandle();
    const session = new LegacySession(caller.identity, clientOf({}));
    this.#inFlight.keepOpen(writer, () => writer.finish(), true);
    this.#sessions.set(id, session);
    writer.response.once('close', () => {
      this.#sessions.delete(id);
      session.end();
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
    const reply = await serveLegacy({ context, session, inFlight: this.#inFlight, writer, share }, message);
    if (reply) writer.send(reply);
  }

  async once(context: RequestContext, message: ClientMessage): Promise<void> {
    const { caller, writer } = context;
    const session = new LegacySession(caller.identity, clientOf({}));
    writer.canStream = writer.mustStream = false;
    writer.onAbandon = () => session.end();
    const reply = await serveLegacy({ context, session, inFlight: this.#inFlight, writer, share }, message);
    writer.finish(reply, reply ? 200 : 204);
    session.end();
  }
}
