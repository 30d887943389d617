// Reconciles one AgentWorkspace: sets its route, applies its token and its pod, and writes its status.
import { hasPod, hasToken, type AgentWorkspace } from '../../crds/agent-workspace.ts';
import { done, retry, type ReconcileResult } from '../../kube/queue.ts';
import { bracketed } from '../../net/addresses.ts';
import { compileWorkspace, tokenReference } from '../../routes/compile.ts';
import { newToken } from '../../routes/credentials.ts';
import { grantedFilters } from '../../routes/grants/grants.ts';
import { unmatchedOfGrants } from '../../routes/grants/unmatched.ts';
import { problem, resolved, type Problem, type Resolved } from '../../routes/problem.ts';
import { compileRules } from '../../routes/rules/rules.ts';
import { ownedBy, type Cache } from '../cluster/cache.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import { keyOf, type Child } from '../cluster/kinds.ts';
import type { ReferenceReader } from '../cluster/references.ts';
import { exposure } from '../install/exposure.ts';
import { childName } from '../render/labels.ts';
import { tokenSecret } from '../render/secret.ts';
import { listedBy } from '../server/catalogue.ts';
import {
  CONNECTING,
  failing,
  gatewayUnavailable,
  nothingMatched,
  onlyReported,
  settled,
  type Health,
} from '../status/conditions.ts';
import type { InheritedMemory } from './inherited-memory.ts';
import { convergePod, podHealth } from './pod.ts';

/** A workspace with no pod is a laptop or a CI job. */
const OUTSIDE_HOST = 'host.docker.internal';
/** This name never resolves, so the tool's error tells the agent what is missing. */
const NO_PORTS_HOST = 'workspace-declares-no-ports.invalid';

const NO_ISSUER = problem(
  'OidcNotConfigured',
  'it has no token, and nobody can log in: set oidc in the ConfigMap cortex-settings, or set spec.tokenFrom',
);
const SHARED = problem('TokenShared', 'another workspace has the same token, so the gateway accepts it for neither');

/** A pod is given by address, because dev servers refuse a Host name that they do not know. */
function callerHost(workspace: AgentWorkspace, cache: Cache): string {
  if (!hasPod(workspace.spec)) return OUTSIDE_HOST;
  const address = ownedBy(workspace, cache.children.Service.get(childName(workspace)))?.spec.clusterIP;
  return address ? bracketed(address) : NO_PORTS_HOST;
}

function readToken(workspace: AgentWorkspace, reader: ReferenceReader, cache: Cache): Resolved<string> {
  const reference = tokenReference(workspace);
  if (!reference) return problem('NoToken', 'it has no token, because its people log in');
  const token = reader.readSecret(reference);
  if (workspace.spec.tokenFrom || ownedBy(workspace, cache.children.Secret.get(reference.name))) return token;
  return problem('SecretMissing', `Secret "${reference.name}" has not been made yet`);
}

function generatedToken(workspace: AgentWorkspace, reader: ReferenceReader, cache: Cache): Child[] {
  if (workspace.spec.tokenFrom || !hasToken(workspace.spec)) return [];
  const token = readToken(workspace, reader, cache);
  return [tokenSecret(workspace, (token.ok && token.value) || newToken())];
}

/** A workspace with a rule that does not compile keeps its route, and the sidecar refuses its calls. */
function brokenRule({ spec }: AgentWorkspace): Problem | undefined {
  const [fault] = spec.guardrails ? compileRules(spec.guardrails, 'workspace').faults : [];
  return fault && problem('InvalidSpec', fault.message);
}

function reviewGrants({ spec }: AgentWorkspace, cache: Cache) {
  const [grants, servers] = [spec.servers ?? [], cache.servers.list().map(({ metadata }) => metadata.name)];
  const granted = servers.filter((server) => grantedFilters(grants, server).length > 0).length;
  return { granted, unmatched: nothingMatched(unmatchedOfGrants(grants, servers, (name) => listedBy(name, cache))) };
}

export class WorkspaceReconciler {
  readonly #context: ReconcileContext;
  readonly #memory: InheritedMemory;

  constructor(context: ReconcileContext, memory: InheritedMemory) {
    this.#context = context;
    this.#memory = memory;
  }

  async reconcile(name: string): Promise<ReconcileResult> {
    const { cache, children, configuration, references, status } = this.#context;
    const reader = references.reader(`AgentWorkspace/${name}`);
    // The route is set before any write, so that no write can delay a revocation.
    this.updateRoutes(name, reader);
    const workspace = cache.workspaces.get(name);
    if (!workspace || workspace.metadata.deletionTimestamp) return done;

    const secret = tokenReference(workspace)?.name;
    const refused = await children.apply(workspace, generatedToken(workspace, reader, cache));
    this.#memory.check(workspace);
    const pod = await convergePod(workspace, readToken(workspace, reader, cache), reader, this.#context);
    if (pod.wanted) await children.prune(workspace, [...(secret ? [`Secret/${secret}`] : []), ...pod.wanted]);
    const unrouted = this.updateRoutes(name, reader);

    const cause = [refused, unrouted, brokenRule(workspace), pod.problem].find(Boolean);
    const { origin, condition } = exposure(cache, configuration.settings, workspace);
    const { granted, unmatched } = reviewGrants(workspace, cache);
    await status.write(workspace, {
      health: cause ? failing(cause) : (podHealth(workspace, reader, cache) ?? this.#gatewayHealth(workspace)),
      falseConditions: [unmatched, condition, pod.condition, onlyReported(workspace)],
      fields: { url: `${origin}/mcp`, tokenSecret: secret, servers: granted },
    });
    return cause?.reason === 'ApplyRefused' ? retry : done;
  }

  /** Sets or removes the workspace's entry in the route table. Synchronous, so that no write can hold it up. */
  updateRoutes(name: string, reader?: ReferenceReader): Problem | undefined {
    const { cache, references, routes } = this.#context;
    const [workspace, key] = [cache.workspaces.get(name), `AgentWorkspace/${name}`];
    const gone = !workspace || workspace.metadata.deletionTimestamp;
    if (gone) references.forget(key);
    if (gone || workspace.spec.suspend) return routes.set(key, undefined);
    const token = hasToken(workspace.spec) ? readToken(workspace, reader ?? references.reader(key), cache) : undefined;
    if (token && !token.ok) return routes.setResolved(key, token);
    const route = compileWorkspace(workspace, { token: token?.value, callerHost: callerHost(workspace, cache) });
    return routes.setResolved(key, route.ok ? resolved({ workspace: route.value }) : route);
  }

  #gatewayHealth(workspace: AgentWorkspace): Health {
    const { configuration, gateways, routes } = this.#context;
    if (routes.sharesItsToken(workspace.metadata.name)) return failing(SHARED);
    const applied = gateways.hasApplied(keyOf(workspace));
    const accepted = hasToken(workspace.spec) ? 'its token' : "its people's logins";
    if (workspace.spec.suspend) return applied ? settled('Suspended', `the gateway refuses ${accepted}`) : CONNECTING;
    if (!hasToken(workspace.spec) && !configuration.settings.oidc) return failing(NO_ISSUER);
    const health = applied ? settled('Ready', `the gateway accepts ${accepted}`) : CONNECTING;
    return gatewayUnavailable(gateways.availability) ?? health;
  }
}
