// The 2024 transport (GET /sse with POST /messages), and the single message with no session at POST /sse.
import { CODE, Refusal } from '../../protocol/errors.ts';
import type { Visit } from '../caller.ts';
import type { ClientMessage } from '../parse.ts';
import { serveLegacy } from './handler.ts';
import { LegacySession } from './session.ts';
import { clientOf } from './ids.ts';
import type { Traffic } from '../http/in-flight.ts';

/** Such a session lives in one replica, so there is nobody to tell. */
const share = (): Promise<void> => Promise.resolve();

export class SseFront {
  readonly #traffic: Traffic;
  readonly #newHandle: () => string;
  readonly #sessions = new Map<string, LegacySession>();

  constructor(traffic: Traffic, newHandle: () => string) {
    this.#traffic = traffic;
    this.#newHandle = newHandle;
  }

  open({ caller, outlet }: Visit, messagesPath: string): void {
    const id = this.#newHandle();
    const session = new LegacySession(caller.identity, clientOf({}));
    this.#traffic.keepOpen(outlet, () => outlet.finish(), true);
    this.#sessions.set(id, session);
    outlet.response.once('close', () => {
      this.#sessions.delete(id);
      session.end();
    });
    outlet.canStream = true;
    outlet.send([`${messagesPath}?sessionId=${id}`], 'endpoint');
    session.attach(caller, outlet);
  }

  async post(visit: Visit, id: string, message: ClientMessage): Promise<void> {
    const session = this.#sessions.get(id);
    const outlet = session?.identity === visit.caller.identity ? session.stream : undefined;
    if (!session || !outlet) {
      if (visit.forwardTo(id)) return;
      throw new Refusal(404, CODE.noSession, 'Session not found: open the event stream again');
    }
    visit.outlet.finish(undefined, 202);
    const reply = await serveLegacy({ visit, session, traffic: this.#traffic, outlet, share }, message);
    if (reply) outlet.send(reply);
  }

  async once(visit: Visit, message: ClientMessage): Promise<void> {
    const { caller, outlet } = visit;
    const session = new LegacySession(caller.identity, clientOf({}));
    outlet.canStream = outlet.mustStream = false;
    outlet.onAbandon = () => session.end();
    const reply = await serveLegacy({ visit, session, traffic: this.#traffic, outlet, share }, message);
    outlet.finish(reply, reply ? 200 : 204);
    session.end();
  }
}
