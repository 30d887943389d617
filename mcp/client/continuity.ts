// Tells an owner when its call meets another process or session than its last call did, because the server has then
// forgotten all that earlier calls left in its memory.
//
// The process that holds a session notices the change. After a rollout that process is a new adapter, which knows no
// earlier session. So each adapter announces its sessions to the gateway's replicas, which name the last with each call.
import { LRUCache } from 'lru-cache';
import { joinParts } from '../../json/parts.ts';
import { RawObject } from '../../json/raw.ts';
import { isArray, spansOfElements } from '../../json/scan.ts';
import { isLegacy, type Call } from '../protocol/call.ts';
import { RpcError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import { isToolCall } from '../protocol/methods.ts';
import { isWindow, isWithin, legacyKey } from '../protocol/owner.ts';
import { UpstreamFailure } from './failure.ts';
import type { Log } from './log.ts';
import type { Session } from './session/session.ts';

interface SessionChange {
  owner: string;
  session: string;
  /** Whether this session has replaced another. */
  lost: boolean;
}

interface History {
  session: string;
  /** The latest sessions whose loss was noticed already. A replica that has not learned of the loss still names them. */
  earlier: string[];
  /** Whether there is a loss that no tool's result has told the owner of yet. */
  untold: boolean;
}

const KEPT_EARLIER = 8;
const NOTE =
  'Note from Cortex: this server was restarted or reconnected since your last call to it. What earlier calls left in its memory, such as open pages, logins or unsaved data, is gone. This call ran without it.';

function withNote(result: RawObject, history: History): RawObject {
  const content = result.bytes('content');
  if (!history.untold || !content || !isArray(content)) return result;
  history.untold = false;
  const blocks = spansOfElements(content).flatMap((span) => [content.subarray(...span), ',']);
  const _meta = (result.object('_meta') ?? RawObject.empty).with({ 'dev.cortex/stateLost': true });
  return result.with({
    content: joinParts(['[', ...blocks, JSON.stringify({ type: 'text', text: NOTE }), ']']),
    _meta,
  });
}

export class Continuity {
  readonly #histories = new LRUCache<string, History>({ maxSize: LIMITS.rememberedSessions, sizeCalculation: () => 1 });
  readonly #watchers = new Set<(change: SessionChange) => void>();
  readonly #log: Log;

  constructor(log: Log) {
    this.#log = log;
  }

  lastSession(owner: string): string | undefined {
    return this.#histories.get(owner)?.session;
  }

  /** Sends the call on the session, and adds the note to the answer if the owner's state was lost. */
  send(session: Session, call: Call): Promise<RawObject> {
    const { owner } = call;
    if (owner !== undefined && session.isRelay)
      call.lastSession = (isLegacy(call.client) && this.lastSession(legacyKey(owner))) || this.lastSession(owner);
    const answer = session.call(call);
    if (owner === undefined || session.isRelay || !session.stateful) return answer;
    const key = session.key ?? owner;
    // Before an owner's legacy clients have a session of their own, the gateway names that of its modern clients.
    const misnamed = key !== owner && call.lastSession === this.lastSession(owner);
    const history = this.#track(key, session.id, misnamed ? undefined : call.lastSession);
    if (!history.untold) return answer;
    return answer.then(
      (result) => (isToolCall(call) ? withNote(result, history) : result),
      (error: RpcError) => {
        if (!history.untold || error instanceof UpstreamFailure || call.cancellation.reason) throw error;
        // The loss stays untold, because a client may hide an error from its model.
        throw new RpcError(error.code, `${error.message}\n${NOTE}`, error.data);
      },
    );
  }

  /** Takes a relay's announcement. Each pod repeats its sessions to a new listener, so only a loss replaces a known one. */
  learn(owner: string, session: string, lost: boolean): void {
    const known = this.lastSession(owner);
    if (known === session || (known !== undefined && !lost)) return;
    this.#record(owner, { session, earlier: [], untold: false }, lost);
  }

  /** Forgets the owner and its windows. Returns whether any of them had a session. */
  forget(owner: string): boolean {
    const all = isWindow(owner) ? [owner] : [...this.#histories.keys()];
    const keys = all.filter((key) => isWithin(key, owner) || key === legacyKey(owner));
    return keys.filter((key) => this.#histories.delete(key)).length > 0;
  }

  /** Gives the watcher each owner's present session, and then every change. */
  watch(watcher: (change: SessionChange) => void): () => void {
    for (const [owner, { session }] of this.#histories) watcher({ owner, session, lost: false });
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  /** Records that a session of this process serves the owner. `named` is the last session that the gateway knew of. */
  #track(owner: string, session: string, named: string | undefined): History {
    const history = this.#histories.get(owner);
    const isOther = (id: string | undefined): id is string => id !== undefined && id !== session;
    const replaced = [history?.session, history?.earlier.includes(named ?? '') ? undefined : named].filter(isOther);
    const lost = replaced.length > 0;
    if (history && !lost) return history;
    const earlier = [...(history?.earlier ?? []), ...replaced].slice(-KEPT_EARLIER);
    for (const watcher of this.#watchers) watcher({ owner, session, lost });
    return this.#record(owner, { session, earlier, untold: lost }, lost);
  }

  #record(owner: string, history: History, lost: boolean): History {
    this.#histories.set(owner, history);
    if (lost) this.#log.warn({ owner }, "the server's state was lost, and its caller is told");
    return history;
  }
}
