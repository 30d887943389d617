// Memory keeps entries under a workspace's name. An event warns a later workspace of that name that it inherits them.
// The memory service is asked on a separate queue, so that no reconcile waits while the service is down.
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import { done, retry, WorkQueue, type ReconcileResult, type Run } from '../../kube/queue.ts';
import { serverCredential } from '../../routes/credentials.ts';
import { grantedFilters } from '../../routes/grants/grants.ts';
import { LABEL } from '../render/labels.ts';
import { originOf } from '../../net/addresses.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { Cache } from '../cluster/cache.ts';
import type { StatusWriter } from '../status/writer.ts';

const SERVER = 'memory';
const API = { name: 'memory-api', port: 3006 };
const DEADLINE_MS = 15_000;

interface Lookup {
  uid?: string;
  /** The workspace had no status yet when this operator first saw it. */
  isNew: boolean;
  state: 'unasked' | 'asking' | 'failing' | 'answered';
}

/** Undefined when the memory service is not installed. A server named `memory` is then someone else's. */
function apiOrigin(cache: Cache): string | undefined {
  const { clusterIP, selector } = cache.children.Service.get(API.name)?.spec ?? {};
  if (!clusterIP || selector?.[LABEL.component] !== API.name) return undefined;
  return originOf(clusterIP, API.port);
}

export class InheritedMemory {
  readonly #cache: Cache;
  readonly #status: StatusWriter;
  readonly #log: Logger;
  readonly #authorization: string;
  readonly #lookups = new Map<string, Lookup>();
  readonly #queue = new WorkQueue({
    concurrency: 2,
    reconcile: (name) => this.#ask(name),
    onRun: (run) => this.#logFailure(run),
  });

  constructor(cache: Cache, status: StatusWriter, log: Logger, key: string) {
    this.#cache = cache;
    this.#status = status;
    this.#log = log;
    this.#authorization = `Bearer ${serverCredential(key, SERVER)}`;
    const { stopped } = cache;
    stopped.addEventListener('abort', () => void this.#queue.stop());
    if (!stopped.aborted) this.#queue.start();
  }

  /** Asks once per leadership about each workspace that is granted memory. Memory knows which were reported. */
  check({ metadata: { name, uid }, spec, status }: AgentWorkspace): void {
    let lookup = this.#lookups.get(name);
    if (!lookup || lookup.uid !== uid) {
      lookup = { uid, isNew: !status.conditions, state: 'unasked' };
      this.#lookups.set(name, lookup);
      if (lookup.isNew) this.#forgetDeleted();
    }
    if (lookup.state !== 'unasked' || !apiOrigin(this.#cache)) return;
    if (grantedFilters(spec.servers ?? [], SERVER).length === 0) return;
    lookup.state = 'asking';
    this.#queue.add(name);
  }

  #forgetDeleted(): void {
    for (const name of this.#lookups.keys()) if (!this.#cache.workspaces.get(name)) this.#lookups.delete(name);
  }

  async #ask(name: string): Promise<ReconcileResult> {
    const [workspace, lookup] = [this.#cache.workspaces.get(name), this.#lookups.get(name)];
    if (!workspace || !lookup?.uid || lookup.uid !== workspace.metadata.uid) return done;
    const origin = apiOrigin(this.#cache);
    if (!origin) {
      lookup.state = 'unasked';
      return done;
    }
    const { uid, isNew } = lookup;
    // Kubernetes rounds the creation time down to a whole second.
    const created = Temporal.Instant.from(workspace.metadata.creationTimestamp ?? '');
    const createdBy = created.add({ seconds: 1 }).toString({ smallestUnit: 'millisecond' });
    const query = new URLSearchParams({ uid, createdBy, isNew: String(isNew) });
    const url = `${origin}/api/owners/${name}`;
    const { entries } = (await this.#send(`${url}/inheritance?${query.toString()}`)) as { entries: number };
    const message =
      `It takes up ${entries} ${entries === 1 ? 'entry' : 'entries'} in memory from an earlier workspace of this name. ` +
      `To start afresh, run: cortex workspace reset ${name} -n ${this.#cache.namespace}`;
    const event = { type: 'Warning', reason: 'MemoryInherited', message, once: true } as const;
    if (entries > 0 && !(await this.#status.recordEvent(workspace, event))) return retry;
    await this.#send(url, { method: 'PUT', body: JSON.stringify({ uid }) });
    lookup.state = 'answered';
    return done;
  }

  async #send(url: string, init: RequestInit = {}): Promise<unknown> {
    const response = await fetch(url, {
      ...init,
      headers: { authorization: this.#authorization, 'content-type': 'application/json' },
      signal: AbortSignal.any([this.#cache.stopped, AbortSignal.timeout(DEADLINE_MS)]),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`status ${response.status}: ${text.slice(0, 200)}`);
    return JSON.parse(text);
  }

  /** Only the first failure is logged, because the memory service can be down for a long time. */
  #logFailure({ name, error }: Run): void {
    const lookup = this.#lookups.get(name);
    if (!error || lookup?.state !== 'asking') return;
    lookup.state = 'failing';
    const message = `${API.name} did not say whether it holds an earlier workspace's entries, and is asked until it does`;
    this.#log.warn({ resource: `AgentWorkspace/${name}`, reason: error.message }, message);
  }
}
