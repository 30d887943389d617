// Tells the operator what this replica sees of each server.
import { hash } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { objectAt } from '../../mcp/protocol/call.ts';
import { LIST_KINDS } from '../../mcp/protocol/lists.ts';
import { RELAY } from '../../mcp/protocol/versions.ts';
import { STATE_HEARTBEAT_MS, packCatalogue, type ServerState, type StateLine } from '../../routes/state.ts';
import type { ServerBackend } from '../backends/backend.ts';
import { exposedList, notesOn } from '../catalogue/exposed-list.ts';
import { pinOf } from '../catalogue/transforms/pin.ts';

const MAX_BACKLOG_BYTES = 64 * 1024 * 1024;
const SHOWN_NOTES = 5;

function summaryOf(notes: string[]): string | undefined {
  const rest = notes.length > SHOWN_NOTES ? ["the gateway's log has more"] : [];
  return [...notes.slice(0, SHOWN_NOTES), ...rest].join('; ') || undefined;
}

function catalogueState(server: ServerBackend): Partial<ServerState> {
  const { catalogue } = server;
  const { description } = catalogue;
  if (!description) return {};
  const behindRelay = objectAt(objectAt(description.capabilities, 'experimental'), RELAY.capability)?.protocolVersion;
  const { items, pin } = exposedList(server, 'tools');
  const listDigests = LIST_KINDS.map((kind) => catalogue.list(kind).digest);
  const short = (text: unknown): string => (typeof text === 'string' ? text.slice(0, 128) : '');
  return {
    protocolVersion: short(behindRelay ?? description.protocolVersion),
    serverInfo: { name: short(description.serverInfo.name), version: short(description.serverInfo.version) },
    tools: items.length,
    toolsDigest: pin?.part,
    pin: pinOf(description, (kind) => exposedList(server, kind)),
    mended: summaryOf(notesOn(server)),
    catalogueDigest: hash('sha256', JSON.stringify([description, listDigests])),
  };
}

function stateOf(server: ServerBackend): ServerState {
  const { name, revision, asleep = false } = server.route;
  const { health } = server;
  const { reason, fullMessage: message } = (health === 'failing' ? server.failure : undefined) ?? {};
  const awaitsLogin = (health === 'ready' && server.logins?.required) || undefined;
  return { name, revision, asleep, health, awaitsLogin, reason, message, ...catalogueState(server), ...server.usage() };
}

export class StateFeed {
  /** For each reader, the digest of the catalogue that it last got of each server. */
  readonly #readers = new Map<ServerResponse, Map<string, string | undefined>>();
  readonly #servers: Map<string, ServerBackend>;
  readonly #stale = new Set<string>();
  #table: string | undefined;
  #tableIsNew = false;
  #flushing = false;

  constructor(servers: Map<string, ServerBackend>) {
    this.#servers = servers;
  }

  get hasReader(): boolean {
    return this.#readers.size > 0;
  }

  serve(response: ServerResponse): void {
    response.writeHead(200, { 'content-type': 'application/x-ndjson' }).flushHeaders();
    const heartbeat = setInterval(() => response.write('\n'), STATE_HEARTBEAT_MS).unref();
    response.once('close', () => {
      clearInterval(heartbeat);
      this.#readers.delete(response);
    });
    this.#readers.set(response, new Map());
    // All readers get the new reader's snapshot, because taking a server's state marks its activity as reported.
    for (const name of this.#servers.keys()) this.changed(name);
    if (this.#table !== undefined) this.tableChanged(this.#table);
  }

  changed(name: string): void {
    this.#stale.add(name);
    this.#flushSoon();
  }

  tableChanged(digest: string): void {
    this.#table = digest;
    this.#tableIsNew = true;
    this.#flushSoon();
  }

  #flushSoon(): void {
    if (!this.#flushing) setImmediate(() => this.#flush());
    this.#flushing = true;
  }

  #flush(): void {
    const names = this.hasReader ? [...this.#stale] : [];
    const states = names
      .map((name) => [name, this.#servers.get(name)] as const)
      .map(([name, server]) => ({ name, server, state: server && stateOf(server) }));
    const table: StateLine[] = this.#tableIsNew && this.#table ? [{ type: 'table', digest: this.#table }] : [];
    this.#stale.clear();
    this.#tableIsNew = this.#flushing = false;
    for (const [response, sent] of this.#readers) {
      const lines = states.map(({ name, server, state }): StateLine => {
        const fresh = state?.catalogueDigest !== undefined && state.catalogueDigest !== sent.get(name);
        sent.set(name, state?.catalogueDigest);
        if (!server || !state) return { type: 'removed', name };
        return { type: 'server', state, catalogue: fresh ? packCatalogue(server.catalogue.store()) : undefined };
      });
      response.write([...lines, ...table].map((line) => `${JSON.stringify(line)}\n`).join(''));
      if (response.writableLength > MAX_BACKLOG_BYTES) response.destroy();
    }
  }
}
