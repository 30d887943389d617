// Holds each server's compiled guardrails, and those of earlier tables, since the gateway may still be on one of those.
import { policyKey, sharedKey, type PolicyInputs } from '../routes/policy-key.ts';
import { hasRules, workspacesOf, type SharedLevels } from '../routes/rules/levels.ts';
import { compileRules, type Level, type Rules } from '../routes/rules/rules.ts';
import type { Guardrails, SharedGuardrails, Versioned, WorkspaceRoute } from '../routes/table.ts';
import { isUnderstood } from '../routes/version.ts';
import type { Logger } from '../telemetry/log.ts';

/** What the sidecar reads of a route table. */
export interface GuardedTable extends Versioned {
  servers: PolicyInputs[];
  workspaces: WorkspaceRoute[];
  guardrails?: SharedGuardrails;
}

export interface Policy extends Versioned {
  server: string;
  key: string;
  guardrails: Guardrails;
  /** Empty when the server has no rules. */
  rules: Rules[];
}

/** The guardrails of the settings and of one workspace. */
export interface SharedPolicy extends SharedLevels {
  rules: Rules[];
}

const NONE: SharedPolicy = { rules: [] };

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
  /** By `sharedKey`, oldest first. */
  readonly #shared = new Map<string, SharedPolicy>();
  #install: SharedLevels = {};

  constructor(log: Logger) {
    this.#log = log;
  }

  update(table: GuardedTable): void {
    const [{ servers, minVersion }, workspaces] = [table, workspacesOf(table)];
    this.#install = { installGuardrails: table.guardrails };
    this.#share([this.#install, ...workspaces]);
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

  shared(key: string | undefined): SharedPolicy | undefined {
    return key === undefined ? NONE : this.#shared.get(key);
  }

  /** For a caller that has no table of its own, and may name a workspace that this one lacks. */
  sharedOf(workspace: string): SharedPolicy {
    return this.shared(sharedKey(this.#workspaces.get(workspace) ?? this.#install)) ?? NONE;
  }

  /** Whether this release knows every restriction of the server, the workspace and the table. */
  understands(policy: Policy, workspace = ''): boolean {
    return this.#tableUnderstood && isUnderstood(policy) && isUnderstood(this.#workspaces.get(workspace) ?? {});
  }

  #compile(inputs: PolicyInputs): Policy {
    const { name, guardrails, minVersion } = inputs;
    const rules = isUnderstood(inputs) ? this.#rulesOf(guardrails, 'server', { server: name }) : [];
    return { server: name, key: policyKey(inputs), minVersion, guardrails, rules };
  }

  #rulesOf(guardrails: SharedGuardrails | undefined, level: Level, whose: object): Rules[] {
    if (!hasRules({ guardrails: guardrails ?? {} }, {})) return [];
    const rules = compileRules(guardrails, level);
    for (const { message } of rules.faults) this.#log.error(whose, `its tool calls are refused: ${message}`);
    return [rules];
  }

  #share(all: (SharedLevels & { name?: string })[]): void {
    let ofInstall: Rules[] | undefined;
    for (const levels of all) {
      const [key, { installGuardrails, guardrails, name }] = [sharedKey(levels), levels];
      if (key === undefined) continue;
      const policy = this.#shared.get(key) ?? {
        installGuardrails,
        guardrails,
        rules: [
          ...(ofInstall ??= this.#rulesOf(installGuardrails, 'settings', {})),
          ...this.#rulesOf(guardrails, 'workspace', { workspace: name }),
        ],
      };
      this.#shared.delete(key);
      this.#shared.set(key, policy);
    }
    for (const key of this.#shared.keys()) if (this.#shared.size > all.length + MAX_RETIRED) this.#shared.delete(key);
  }
}
