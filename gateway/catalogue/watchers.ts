// The clients that listen to one granted catalogue. They hear of a change only when they can see it.
import type { Notification } from '../../mcp/protocol/call.ts';
import { LIST_KINDS, changeMethodOf, type ListKind } from '../../mcp/protocol/lists.ts';
import { isExtension } from '../../mcp/protocol/methods.ts';
import type { WorkspaceRoute } from '../../routes/table.ts';
import type { ServerBackend } from '../backends/backend.ts';
import type { Guard } from '../guardrails/guard.ts';
import { Masking } from '../guardrails/masking.ts';
import { isPinned, type GrantedCatalogue } from './granted.ts';

export class Watchers {
  readonly granted: GrantedCatalogue;
  readonly #masking: Masking;
  readonly #clients = new Set<(notification: Notification) => void>();
  /** While anyone listens: for each kind of list, the digest of each server's part that they last heard of. */
  readonly #seen = new Map<ListKind, Map<string, string>>();

  constructor(granted: GrantedCatalogue, guard: Guard) {
    this.granted = granted;
    this.#masking = new Masking(guard);
  }

  add(deliver: (notification: Notification) => void): void {
    if (this.#clients.size === 0) {
      this.#seen.clear();
      this.#review(this.granted.backends().map(({ name }) => name));
    }
    this.#clients.add(deliver);
  }

  /** Returns whether any client is left. */
  remove(deliver: (notification: Notification) => void): boolean {
    this.#clients.delete(deliver);
    return this.#clients.size > 0;
  }

  /** Follows a new route table, in which the workspace's grants and any server may have changed. */
  update(workspace: WorkspaceRoute): void {
    const { toolSearch } = this.granted;
    this.granted.update(workspace);
    if (this.#clients.size === 0) return;
    if (toolSearch !== this.granted.toolSearch) this.#tell({ method: changeMethodOf('tools'), params: {} });
    const earlier = this.#seen.values().flatMap((seen) => seen.keys());
    this.#review([...this.granted.backends().map(({ name }) => name), ...earlier]);
  }

  /** Takes a backend's list change, or a log line or an extension's notification that belongs to no call. */
  announce(backend: ServerBackend, notification: Notification, unchanged = false): void {
    const isGranted = (): boolean => this.granted.backend(backend.name) === backend;
    if (this.#clients.size === 0 || !isGranted()) return;
    const asItIs = unchanged || isExtension(notification.method);
    if (!asItIs && notification.method !== 'notifications/message') return this.#review([backend.name]);
    if (asItIs && !this.granted.unrestricted) return;
    // Nobody asked for such a line, so a pinned server could use it to put unreviewed text before an agent.
    if (isPinned(backend)) return;
    const source = { route: backend.route, workspace: this.granted.workspace };
    this.#masking.notify(source, notification, (masked) => isGranted() && this.#tell(masked));
  }

  #review(servers: string[]): void {
    const changed = LIST_KINDS.filter((kind) => {
      const seen = this.#seen.getOrInsertComputed(kind, () => new Map());
      const differing = servers.filter((name) => (seen.get(name) ?? '') !== this.granted.digest(name, kind));
      for (const name of differing) seen.set(name, this.granted.digest(name, kind));
      return differing.length > 0 && !(kind === 'tools' && this.granted.toolSearch);
    });
    for (const method of new Set(changed.map(changeMethodOf))) this.#tell({ method, params: {} });
  }

  #tell(notification: Notification): void {
    for (const deliver of this.#clients) deliver(notification);
  }
}
