// Keeps a catalogue fresh: on the server's word, after a gap in its events, and by age.
import { objectAt, ownCall } from '../../protocol/call.ts';
import { withDeadline } from '../../protocol/cancellation.ts';
import type { Catalogue } from './catalogue.ts';
import { Coalescer } from './coalescer.ts';
import { CODE, RpcError } from '../../protocol/errors.ts';
import { Listing, readPages } from './listing.ts';
import { LISTS, LIST_KINDS, type ListKind } from '../../protocol/lists.ts';
import type { Log } from '../log.ts';
import { mirroredArguments } from '../../protocol/header-mirroring.ts';
import { backoffMs } from '../../../net/backoff.ts';
import { UpstreamFailure } from '../failure.ts';
import type { Session } from '../session/session.ts';

export interface Source {
  /** A session that no owner has touched. */
  common(): Promise<Session>;
  /** The session that has this owner's own view, if there is one. */
  own(owner: string): Session | undefined;
  /** The owners that have sessions of their own. */
  owners(): string[];
  /** The shared lists have been read, or could not be. */
  read(failure: UpstreamFailure | undefined): void;
  log: Log;
}

const AGE_MS = { least: 5000, most: 60_000 };
const PAGE_MS = 15_000;
const OUTAGE_MS = 5 * 60_000;

export class CatalogueRefresher {
  readonly #catalogue: Catalogue;
  readonly #source: Source;
  readonly #shared = new Coalescer<ListKind>(async (kinds) => {
    this.#reading = true;
    await this.#readShared(kinds);
    this.#reading = false;
  });
  #reading = false;
  readonly #own = new Map<string, Coalescer<ListKind>>();
  #timer: NodeJS.Timeout | undefined;
  #ttlMs = Infinity;
  #failures = 0;
  #failingSince = 0;
  #stopped = true;

  constructor(catalogue: Catalogue, source: Source) {
    this.#catalogue = catalogue;
    this.#source = source;
  }

  refresh(owner?: string, kinds = LIST_KINDS): void {
    if (this.#stopped) return;
    if (owner === undefined) return void this.#shared.ask(kinds);
    const own = this.#own.get(owner) ?? new Coalescer<ListKind>((wanted) => this.#readOwn(owner, wanted));
    this.#own.set(owner, own);
    void own.ask(kinds);
  }

  /** Resolves when the readings that have been asked for, and that concern this owner, have ended. */
  async settled(owner = ''): Promise<void> {
    await this.#shared.settled;
    await this.#own.get(owner)?.settled;
  }

  /** A session has opened. When a reading opened it, another would open the next, and so on without pause. */
  opened(): void {
    if (!this.#reading) this.refresh();
  }

  /** The server is known to be down, so there is no need to ask it. */
  failed(failure: UpstreamFailure): void {
    if (this.#stopped) return;
    if (this.#failures++ === 0) this.#failingSince = Date.now();
    if (Date.now() - this.#failingSince > OUTAGE_MS) this.#catalogue.clear();
    this.#source.read(failure);
    this.#schedule(backoffMs(this.#failures + 2, 10_000));
  }

  pause(): void {
    this.#stopped = true;
    this.#failures = 0;
    clearTimeout(this.#timer);
  }

  /** Returns whether it was paused, as it is at first. */
  resume(): boolean {
    const paused = this.#stopped;
    this.#stopped = false;
    return paused;
  }

  async #readShared(kinds: ListKind[], again = true): Promise<void> {
    const whole = kinds.length === LIST_KINDS.length;
    if (whole) this.#ttlMs = Infinity;
    try {
      const { session, listings } = await this.#readUntouched(kinds);
      this.#catalogue.description = session.description;
      for (const [at, kind] of kinds.entries()) this.#catalogue.share(kind, listings[at] as Listing);
    } catch (error) {
      const failure = error instanceof UpstreamFailure ? error : unlisted(error);
      if (again && ['SessionExpired', 'ConnectionLost'].includes(failure.reason)) return this.#readShared(kinds, false);
      if (failure.reason !== 'AtCapacity') return this.failed(failure);
      // Every process belongs to an owner, so each is read for its own.
      for (const owner of this.#source.owners()) this.refresh(owner, kinds);
    }
    this.#failures = 0;
    this.#source.read(undefined);
    if (!whole) return;
    for (const [owner, kind] of this.#catalogue.variations()) this.refresh(owner, [kind]);
    this.#schedule(Math.min(Math.max(this.#ttlMs, AGE_MS.least), AGE_MS.most) * (0.9 + Math.random() * 0.1));
  }

  /** An owner can claim the warm process in mid-read, and what its calls then add to the lists is its own. */
  async #readUntouched(kinds: ListKind[]): Promise<{ session: Session; listings: Listing[] }> {
    for (;;) {
      const session = await this.#source.common();
      const reading = Promise.all(kinds.map((kind) => this.#read(session, kind, undefined)));
      await reading.catch(() => {});
      if (session.connection.owner === undefined) return { session, listings: await reading };
    }
  }

  async #readOwn(owner: string, kinds: ListKind[]): Promise<void> {
    const session = this.#source.own(owner);
    this.#catalogue.description ??= session?.description;
    for (const kind of kinds) {
      const listing = await (session && this.#read(session, kind, owner).catch(() => undefined));
      if (listing || !session?.usable) this.#catalogue.vary(owner, kind, listing);
    }
  }

  async #read(session: Session, kind: ListKind, owner: string | undefined): Promise<Listing> {
    const { method, capability } = LISTS[kind];
    if (!objectAt(session.description.capabilities, capability)) return Listing.empty;
    const late = (): RpcError =>
      new UpstreamFailure('Timeout', `it did not answer ${method} within ${PAGE_MS / 1000}s`);
    try {
      const { entries, ttlMs } = await readPages(kind, (params) => {
        const call = ownCall(method, params, { owner });
        return withDeadline(call.cancellation, { ms: PAGE_MS, late }, () => session.call(call, { background: true }));
      });
      this.#ttlMs = Math.min(this.#ttlMs, ttlMs);
      const { modern, transport } = session.connection;
      // The specification has an HTTP client leave out a tool whose headers it could not build.
      const strict = kind === 'tools' && modern && transport.kind === 'http' && !session.isRelay;
      return new Listing(kind, strict ? entries.filter((tool) => mirroredArguments(tool)) : entries);
    } catch (error) {
      if (error instanceof RpcError && error.code === CODE.methodNotFound) return Listing.empty;
      if (kind === 'tools') throw replacingIfWedged(session, error);
      // Tools are what a server is for, and a fault in another list does not take them away.
      // The server's own words could quote a credential, so only its code is logged.
      const cause = error instanceof UpstreamFailure ? error.message : `error ${RpcError.from(error).code}`;
      this.#source.log.warn({ method, cause }, 'a list could not be read');
      return this.#catalogue.list(kind, owner);
    }
  }

  #schedule(ms: number): void {
    clearTimeout(this.#timer);
    if (!this.#stopped) this.#timer = setTimeout(() => this.refresh(), ms).unref();
  }
}

/** A process that has no call to run and still does not answer will not recover. */
function replacingIfWedged(session: Session, error: unknown): unknown {
  const silent = error instanceof UpstreamFailure && error.reason === 'Timeout';
  if (silent && session.connection.transport.kind === 'stdio' && !session.hasCalls) session.retire();
  return error;
}

function unlisted(error: unknown): UpstreamFailure {
  return new UpstreamFailure('BadReply', 'it answered tools/list with an error', {
    detail: RpcError.from(error).message,
  });
}
