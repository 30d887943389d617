import { isIPv6 } from 'node:net';
import { hasPod, hasToken, type AgentWorkspace } from '../../crds/agent-workspace.ts';
import { done, retry, type ReconcileResult } from '../../kube/queue.ts';
import { compileWorkspace, tokenReference } from '../../routes/compile.ts';
import { problem, resolved, type Problem, type Resolved } from '../../routes/problem.ts';
import { newToken } from '../../routes/credentials.ts';
import { grantedFilters } from '../../routes/grants/grants.ts';
import { unmatchedOfGrants } from '../../routes/grants/unmatched.ts';
import { convergePod, podHealth } from './pod.ts';
import { listedBy } from '../server/catalogue.ts';
import { belongsTo } from '../cluster/apply.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import { exposure } from '../install/exposure.ts';
import { keyOf, type Child } from '../cluster/kinds.ts';
import { childName } from '../render/labels.ts';
import { tokenSecret } from '../render/secret.ts';
import type { ReferenceReader } from '../cluster/references.ts';
import {
  awaitingGateway,
  failing,
  nothingMatched,
  writeStatus,
  settled,
  gatewayUnavailable,
  type FalseCondition,
  type Health,
} from '../status/conditions.ts';

/** A workspace with no pod is a laptop or a CI job. */
const OUTSIDE_HOST = 'host.docker.internal';
/** It never resolves, and the tool's error then tells the agent why. */
const NO_PORTS_HOST = 'workspace-declares-no-ports.invalid';

const NO_ISSUER = problem(
  'OidcNotConfigured',
  'it has no token, and nobody can log in: set oidc in the ConfigMap cortex-settings, or set spec.tokenFrom',
);

/** An address, since dev servers refuse a Host name that they do not know. */
function callerHost(workspace: AgentWorkspace, { cache }: ReconcileContext): string {
  if (!hasPod(workspace.spec)) return OUTSIDE_HOST;
  const service = cache.children.Service.get(childName(workspace));
  const address = belongsTo(workspace, service) ? service?.spec.clusterIP : undefined;
  if (!address) return NO_PORTS_HOST;
  return isIPv6(address) ? `[${address}]` : address;
}

function readToken(workspace: AgentWorkspace, reader: ReferenceReader, { cache }: ReconcileContext): Resolved<string> {
  const reference = tokenReference(workspace);
  if (!reference) return problem('NoToken', 'it has no token, because its people log in');
  const token = reader.readSecret(reference);
  if (workspace.spec.tokenFrom || belongsTo(workspace, cache.children.Secret.get(reference.name))) return token;
  return problem('SecretMissing', `Secret "${reference.name}" has not been made yet`);
}

/** Sets or removes the workspace's entry in the route table, with no wait. */
export function routeWorkspace(name: string, context: ReconcileContext, reader?: ReferenceReader): Problem | undefined {
  const [workspace, key] = [context.cache.workspaces.get(name), `AgentWorkspace/${name}`];
  if (!workspace || workspace.metadata.deletionTimestamp) {
    context.references.forget(key);
    return context.routes.set(key, undefined);
  }
  if (workspace.spec.suspend) return context.routes.set(key, undefined);
  const token = hasToken(workspace.spec)
    ? readToken(workspace, reader ?? context.references.reader(key), context)
    : resolved(undefined);
  const compiled = token.ok
    ? compileWorkspace(workspace, { token: token.value, callerHost: callerHost(workspace, context) })
    : token;
  if (!compiled.ok) return context.routes.set(key, undefined) ?? compiled;
  return context.routes.set(key, { workspace: compiled.value });
}

function credential(workspace: AgentWorkspace, reader: ReferenceReader, context: ReconcileContext): Child[] {
  if (workspace.spec.tokenFrom || !hasToken(workspace.spec)) return [];
  const token = readToken(workspace, reader, context);
  return [tokenSecret(workspace, (token.ok && token.value) || newToken())];
}

function gatewayHealth(workspace: AgentWorkspace, { gateways, routes, configuration }: ReconcileContext): Health {
  if (routes.sharesItsToken(workspace.metadata.name)) {
    return failing(
      problem('TokenShared', 'another workspace has the same token, so the gateway accepts it for neither'),
    );
  }
  const applied = gateways.hasApplied(keyOf(workspace));
  const accepted = hasToken(workspace.spec) ? 'its token' : "its people's logins";
  if (workspace.spec.suspend)
    return applied ? settled('Suspended', `the gateway refuses ${accepted}`) : awaitingGateway;
  if (!hasToken(workspace.spec) && !configuration.settings.oidc) return failing(NO_ISSUER);
  return (
    gatewayUnavailable(gateways.availability) ??
    (applied ? settled('Ready', `the gateway accepts ${accepted}`) : awaitingGateway)
  );
}

function grantedCount({ spec }: AgentWorkspace, { cache }: ReconcileContext): number {
  return cache.servers.list().filter(({ metadata }) => grantedFilters(spec.servers ?? [], metadata.name).length).length;
}

function unmatched({ spec }: AgentWorkspace, context: ReconcileContext): FalseCondition | undefined {
  const servers = context.cache.servers.list().map(({ metadata }) => metadata.name);
  return nothingMatched(unmatchedOfGrants(spec.servers ?? [], servers, (server) => listedBy(server, context)));
}

export async function reconcileWorkspace(name: string, context: ReconcileContext): Promise<ReconcileResult> {
  const reader = context.references.reader(`AgentWorkspace/${name}`);
  // Before any write, so that a revocation waits for none.
  routeWorkspace(name, context, reader);
  const workspace = context.cache.workspaces.get(name);
  if (!workspace || workspace.metadata.deletionTimestamp) return done;

  const secret = tokenReference(workspace)?.name;
  const refused = await context.children.apply(workspace, credential(workspace, reader, context));
  const pod = await convergePod(workspace, readToken(workspace, reader, context), reader, context);
  if (pod.wanted) await context.children.prune(workspace, [...(secret ? [`Secret/${secret}`] : []), ...pod.wanted]);
  const unrouted = routeWorkspace(name, context, reader);

  const cause = refused ?? unrouted ?? pod.problem;
  const { origin, condition } = exposure(context);
  const fields = { url: `${origin}/mcp`, tokenSecret: secret, servers: grantedCount(workspace, context) };
  const health = cause ? failing(cause) : (podHealth(workspace, reader, context) ?? gatewayHealth(workspace, context));
  await writeStatus(
    workspace,
    { health, falseConditions: [unmatched(workspace, context), condition, pod.condition], fields },
    context,
  );
  return cause?.reason === 'ApplyRefused' ? retry : done;
}
