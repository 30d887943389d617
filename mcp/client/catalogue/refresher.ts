// Keeps a catalogue fresh: when the server announces a change, after a gap in its events, and by age.
import type { RawObject } from '../../../json/raw.ts';
import { objectAt, ownCall, type Call } from '../../protocol/call.ts';
import type { Catalogue } from './catalogue.ts';
import { Coalescer } from './coalescer.ts';
import { CODE, RpcError } from '../../protocol/errors.ts';
import { Listing, readPages, type Pages } from './listing.ts';
import { LISTS, LIST_KINDS, type ListKind } from '../../protocol/lists.ts';
import type { Log } from '../log.ts';
import { mirroredArguments } from '../../protocol/header-mirroring.ts';
import { backoffMs } from '../../../net/backoff.ts';
import { UpstreamFailure } from '../failure.ts';
import type { Balancer } from '../pool/balancer.ts';
import type { Session } from '../session/session.ts';

type Sessions = Pick<Balancer, 'commonSession' | 'ownSession' | 'direct'>;

const AGE_MS = { least: 5000, most: 60_000 };
const PAGE_MS = 15_000;
const OUTAGE_MS = 5 * 60_000;

const listRefused = ({ message }: RpcError): UpstreamFailure =>
  new UpstreamFailure('BadReply', 'it answered tools/list with an error', { detail: message });

function readPage(session: Session, call: Call): Promise<RawObject> {
  return session.callInBackground(call, PAGE_MS).catch((error: unknown) => {
    // A process that has no call to run and still does not list its tools will not recover.
    const silent = error instanceof UpstreamFailure && error.reason === 'Timeout' && call.method === LISTS.tools.method;
    if (silent && session.connection.transport.kind === 'stdio' && !session.hasCalls) session.retire();
    throw error;
  });
}

/** The specification tells an HTTP client to leave out a tool whose headers it could not build. */
function toolsWithHeaders({ entries, notes }: Pages): Listing {
  const { sound = [], odd = [] } = Object.groupBy(entries, (tool) => (mirroredArguments(tool) ? 'sound' : 'odd'));
  const text = 'was left out, because its x-mcp-header breaks the rules';
  return new Listing('tools', sound, [...odd.map(({ name }) => ({ id: String(name), text })), ...notes]);
}

export class CatalogueRefresher {
  readonly #catalogue: Catalogue;
  readonly #sessions: Sessions;
  readonly #log: Log;
  readonly #onRead: (failure?: UpstreamFailure) => void;
  /** By owner. The shared lists have none. */
  readonly #readings = new Coalescer<string | undefined, ListKind>((owner, kinds) =>
    owner === undefined ? this.#readShared(kinds) : this.#readOwn(owner, kinds),
  );
  #timer: NodeJS.Timeout | undefined;
  #ttlMs = Infinity;
  #failures = 0;
  #failingSince = 0;
  #paused = true;

  /** `onRead` is called when the shared lists have been read, or could not be. */
  constructor(catalogue: Catalogue, sessions: Sessions, log: Log, onRead: (failure?: UpstreamFailure) => void) {
    this.#catalogue = catalogue;
    this.#sessions = sessions;
    this.#log = log;
    this.#onRead = onRead;
  }

  refresh(owner?: string, kinds = LIST_KINDS): void {
    if (!this.#paused) this.#readings.ask(owner, kinds);
  }

  refreshAndWait(): Promise<void> {
    this.refresh();
    return this.settled();
  }

  /** Resolves when the readings that have been asked for, and that concern this owner, have ended. */
  async settled(owner = ''): Promise<void> {
    await this.#readings.settled(undefined);
    await this.#readings.settled(owner);
  }

  /** A session that a reading opened starts no further reading, which could open another session, and so on for ever. */
  sessionOpened(): void {
    if (!this.#readings.isRunning(undefined)) this.refresh();
  }

  /** Reports that the server is down, and reads it again after a backoff. */
  failed(failure: UpstreamFailure): void {
    if (this.#paused) return;
    if (this.#failures++ === 0) this.#failingSince = Date.now();
    if (Date.now() - this.#failingSince > OUTAGE_MS) this.#catalogue.clear();
    this.#onRead(failure);
    this.#schedule(backoffMs(this.#failures + 2, 10_000));
  }

  pause(): void {
    this.#paused = true;
    this.#failures = 0;
    clearTimeout(this.#timer);
  }

  /** Returns whether the refresher was paused, as it is at first. */
  resume(): boolean {
    const paused = this.#paused;
    this.#paused = false;
    return paused;
  }

  async #readShared(kinds: ListKind[], again = true): Promise<void> {
    const whole = kinds.length === LIST_KINDS.length;
    if (whole) this.#ttlMs = Infinity;
    try {
      const { session, listings } = await this.#readUntouched(kinds);
      this.#catalogue.description = session.description;
      for (const [index, kind] of kinds.entries()) this.#catalogue.share(kind, listings[index] as Listing);
    } catch (error) {
      const failure = error instanceof UpstreamFailure ? error : listRefused(RpcError.from(error));
      if (again && failure.sessionLost) return this.#readShared(kinds, false);
      if (failure.reason !== 'AtCapacity') return this.failed(failure);
      // Every process belongs to an owner, so only the owners' own lists can be read.
      for (const owner of this.#sessions.direct.values().flatMap((pool) => pool.owners)) this.refresh(owner, kinds);
    }
    this.#failures = 0;
    this.#onRead();
    if (!whole) return;
    for (const [owner, kind] of this.#catalogue.variations()) this.refresh(owner, [kind]);
    this.#schedule(Math.min(Math.max(this.#ttlMs, AGE_MS.least), AGE_MS.most) * (0.9 + Math.random() * 0.1));
  }

  /** Reads again if an owner claims the warm process meanwhile, because that owner's calls may have changed the lists. */
  async #readUntouched(kinds: ListKind[]): Promise<{ session: Session; listings: Listing[] }> {
    for (;;) {
      const session = await this.#sessions.commonSession();
      const reading = Promise.all(kinds.map((kind) => this.#read(session, kind, undefined)));
      await reading.catch(() => {});
      if (session.connection.owner === undefined) return { session, listings: await reading };
    }
  }

  async #readOwn(owner: string, kinds: ListKind[]): Promise<void> {
    const session = this.#sessions.ownSession(owner);
    this.#catalogue.description ??= session?.description;
    for (const kind of kinds) {
      const listing = await (session && this.#read(session, kind, owner).catch(() => undefined));
      if (listing || !session?.usable) this.#catalogue.vary(owner, kind, listing);
    }
  }

  async #read(session: Session, kind: ListKind, owner: string | undefined): Promise<Listing> {
    const { method, capability } = LISTS[kind];
    const { modern, transport } = session.connection;
    if (!objectAt(session.description.capabilities, capability)) return Listing.empty;
    try {
      const pages = await readPages(kind, (params) => readPage(session, ownCall(method, params, { owner })));
      this.#ttlMs = Math.min(this.#ttlMs, pages.ttlMs);
      const strict = kind === 'tools' && modern && transport.kind === 'http' && !session.isRelay;
      return strict ? toolsWithHeaders(pages) : new Listing(kind, pages.entries, pages.notes);
    } catch (error) {
      if (error instanceof RpcError && error.code === CODE.methodNotFound) return Listing.empty;
      if (kind === 'tools') throw error;
      // Tools are what a server is for, and a fault in another list does not take them away.
      // The server's own words could quote a credential, so only its code is logged.
      const cause = error instanceof UpstreamFailure ? error.message : `error ${RpcError.from(error).code}`;
      this.#log.warn({ method, cause }, 'a list could not be read');
      return this.#catalogue.list(kind, owner);
    }
  }

  #schedule(ms: number): void {
    clearTimeout(this.#timer);
    if (!this.#paused) this.#timer = setTimeout(() => this.refresh(), ms).unref();
  }
}
