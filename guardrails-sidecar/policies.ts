// Holds each server's compiled guardrails, and those of earlier tables, since the gateway may still be on one of those.
import { policyKey, type PolicyInputs } from '../routes/policy-key.ts';
import { compileDenyRules, type DenyRules } from '../routes/rules/deny-rules.ts';
import type { Guardrails, Versioned, WorkspaceRoute } from '../routes/table.ts';
import { isUnderstood } from '../routes/version.ts';
import type { Logger } from '../telemetry/log.ts';

/** What the sidecar reads of a route table. */
export interface GuardedTable extends Versioned {
  servers: PolicyInputs[];
  workspaces: WorkspaceRoute[];
}

export interface Policy extends Versioned {
  server: string;
  key: string;
  guardrails: Guardrails;
  /** Absent when the server has no deny rules. */
  rules?: DenyRules;
}

/** Replaced policies are kept for a gateway that lags, and for the results of calls that began before the change. */
const MAX_RETIRED = 1000;

export class Policies {
  /** Whether a route table has arrived. */
  loaded = false;
  readonly #log: Logger;
  readonly #retired = new Map<string, Policy>();
  readonly #listeners = new Set<() => void>();
  #current = new Map<string, Policy>();
  #workspaces = new Map<string, WorkspaceRoute>();
  #tableUnderstood = true;

  constructor(log: Logger) {
    this.#log = log;
  }

  update({ servers, workspaces, minVersion }: GuardedTable): void {
    const next = new Map(
      servers.map((route) => [route.name, this.at(route.name, policyKey(route)) ?? this.#compile(route)]),
    );
    for (const policy of this.#current.values()) this.#retired.set(policy.key, policy);
    for (const policy of next.values()) this.#retired.delete(policy.key);
    for (const key of this.#retired.keys()) if (this.#retired.size > MAX_RETIRED) this.#retired.delete(key);
    this.#current = next;
    this.#workspaces = new Map(workspaces.map((workspace) => [workspace.name, workspace]));
    this.#tableUnderstood = isUnderstood({ minVersion });
    this.loaded = true;
    for (const listener of this.#listeners) listener();
  }

  /** Returns a function that removes the listener. */
  onUpdate(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  current(server: string): Policy | undefined {
    return this.#current.get(server);
  }

  at(server: string, key: string): Policy | undefined {
    const current = this.#current.get(server);
    return current?.key === key ? current : this.#retired.get(key);
  }

  workspace(name: string): WorkspaceRoute | undefined {
    return this.#workspaces.get(name);
  }

  /** Whether this release knows every restriction of the server, the workspace and the table. */
  understands(policy: Policy, workspace = ''): boolean {
    return this.#tableUnderstood && isUnderstood(policy) && isUnderstood(this.#workspaces.get(workspace) ?? {});
  }

  #compile(inputs: PolicyInputs): Policy {
    const { name, guardrails, minVersion } = inputs;
    const rules = isUnderstood(inputs) && guardrails.deny?.length ? compileDenyRules(guardrails.deny, name) : undefined;
    for (const { message } of rules?.faults ?? []) {
      this.#log.error({ server: name }, `its tool calls are refused: ${message}`);
    }
    return { server: name, key: policyKey(inputs), minVersion, guardrails, rules };
  }
}
