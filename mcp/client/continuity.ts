// Whether an owner's call meets the same process or session as its last one did. If not, the caller has to be told,
// because the server has then forgotten all that earlier calls left in its memory.
//
// The process that holds a session judges this. After a rollout that is a new adapter, which knows no past. So each
// adapter announces its sessions to the gateway's replicas, and they name the last one with every call.
import { LRUCache } from 'lru-cache';
import { joinParts } from '../../json/parts.ts';
import { RawObject } from '../../json/raw.ts';
import { isArray, spansOfElements } from '../../json/scan.ts';
import { RpcError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import type { Log } from './log.ts';

export interface SessionNews {
  owner: string;
  session: string;
  /** Whether it has taken the place of another. */
  lost: boolean;
}

interface History {
  session: string;
  /** The latest sessions whose loss was noticed already. A replica may name one until it has heard the news. */
  earlier: string[];
  /** Whether a loss still waits for a tool's result to be told in. */
  untold: boolean;
}

const KEPT_EARLIER = 8;
const NOTE =
  'Note from Cortex: this server was restarted or reconnected since your last call to it. What earlier calls left in its memory, such as open pages, logins or unsaved data, is gone. This call ran without it.';

export class Continuity {
  readonly #histories = new LRUCache<string, History>({ maxSize: LIMITS.rememberedSessions, sizeCalculation: () => 1 });
  readonly #watchers = new Set<(news: SessionNews) => void>();
  readonly #log: Log;

  constructor(log: Log) {
    this.#log = log;
  }

  lastSession(owner: string): string | undefined {
    return this.#histories.get(owner)?.session;
  }

  /** A call goes to this session of our own. `named` is the last one that the call's gateway knew of. */
  serving(owner: string, session: string, named: string | undefined): void {
    const history = this.#histories.get(owner);
    const isNews = (id: string | undefined): id is string => id !== undefined && id !== session;
    const replaced = [history?.session, history?.earlier.includes(named ?? '') ? undefined : named].filter(isNews);
    if (history && replaced.length === 0) return;
    const lost = replaced.length > 0;
    const earlier = [...(history?.earlier ?? []), ...replaced].slice(-KEPT_EARLIER);
    this.#record({ owner, session, lost }, { session, earlier, untold: lost });
    for (const watcher of this.#watchers) watcher({ owner, session, lost });
  }

  /** Takes news from a relay. What is no change only fills a gap, since each pod repeats its last word to a new listener. */
  heard(news: SessionNews): void {
    const known = this.lastSession(news.owner);
    if (known === news.session || (known !== undefined && !news.lost)) return;
    this.#record(news, { session: news.session, earlier: [], untold: false });
  }

  /** Adds the note to a tool's result, if the owner has a loss that it has not been told of. */
  tell(owner: string, result: RawObject): RawObject {
    const history = this.#histories.get(owner);
    const content = history?.untold ? result.bytes('content') : undefined;
    if (!history || !content || !isArray(content)) return result;
    history.untold = false;
    const blocks = spansOfElements(content).flatMap((span) => [content.subarray(...span), ',']);
    const _meta = (result.object('_meta') ?? RawObject.empty).with({ 'dev.cortex/stateLost': true });
    return result.with({
      content: joinParts(['[', ...blocks, JSON.stringify({ type: 'text', text: NOTE }), ']']),
      _meta,
    });
  }

  /** Adds the note to a server's error too. The next result repeats it, since a client may hide errors from its model. */
  tellInError(owner: string, error: RpcError): RpcError {
    return this.#histories.get(owner)?.untold
      ? new RpcError(error.code, `${error.message}\n${NOTE}`, error.data)
      : error;
  }

  forget(owner: string): void {
    this.#histories.delete(owner);
  }

  /** Gives the watcher each owner's present session, and then every change. */
  watch(watcher: (news: SessionNews) => void): () => void {
    for (const [owner, { session }] of this.#histories) watcher({ owner, session, lost: false });
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  #record({ owner, lost }: SessionNews, history: History): void {
    this.#histories.set(owner, history);
    if (lost) this.#log.warn({ owner }, "the server's state was lost, and its caller is told");
  }
}
