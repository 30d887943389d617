// Each server's compiled guardrails. The gateway watches the table by itself, so it may be ahead or behind.
import { compileDenyRules, type DenyRules } from '../routes/rules/deny-rules.ts';
import type { Guardrails, ServerRoute, WorkspaceRoute } from '../routes/table.ts';
import type { Logger } from '../telemetry/log.ts';

type GuardedRoute = Pick<ServerRoute, 'name' | 'revision' | 'guardrails'>;

/** What the sidecar reads of a route table. */
export interface GuardedTable {
  servers: GuardedRoute[];
  workspaces: WorkspaceRoute[];
}

export interface Policy {
  server: string;
  revision: string;
  guardrails: Guardrails;
  /** Absent when the server has no deny rules. */
  rules?: DenyRules;
}

/** Enough for a gateway that lags, and for the results of calls that began before a change. */
const RETIRED_REVISIONS = 1000;

const keyOf = (server: string, revision: string): string => `${server} ${revision}`;

export class Policies {
  /** Whether a table has come. */
  loaded = false;
  readonly #log: Logger;
  readonly #retired = new Map<string, Policy>();
  readonly #listeners = new Set<() => void>();
  #current = new Map<string, Policy>();
  #workspaces = new Map<string, WorkspaceRoute>();

  constructor(log: Logger) {
    this.#log = log;
  }

  update({ servers, workspaces }: GuardedTable): void {
    const next = new Map(
      servers.map((route) => [route.name, this.at(route.name, route.revision) ?? this.#compile(route)]),
    );
    for (const policy of this.#current.values()) {
      if (next.get(policy.server) !== policy) this.#retired.set(keyOf(policy.server, policy.revision), policy);
    }
    for (const key of this.#retired.keys()) if (this.#retired.size > RETIRED_REVISIONS) this.#retired.delete(key);
    this.#current = next;
    this.#workspaces = new Map(workspaces.map((workspace) => [workspace.name, workspace]));
    this.loaded = true;
    for (const listener of this.#listeners) listener();
  }

  /** Returns the function that stops the listening. */
  onUpdate(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  current(server: string): Policy | undefined {
    return this.#current.get(server);
  }

  at(server: string, revision: string): Policy | undefined {
    const current = this.#current.get(server);
    return current?.revision === revision ? current : this.#retired.get(keyOf(server, revision));
  }

  workspace(name: string): WorkspaceRoute | undefined {
    return this.#workspaces.get(name);
  }

  #compile({ name, revision, guardrails }: GuardedRoute): Policy {
    const rules = guardrails.deny?.length ? compileDenyRules(guardrails.deny, name) : undefined;
    for (const { message } of rules?.faults ?? []) {
      this.#log.error({ server: name }, `its tool calls are refused: ${message}`);
    }
    return { server: name, revision, guardrails, rules };
  }
}
