import { isIPv6 } from 'node:net';
import { hasPod, hasToken, type AgentWorkspace } from '../../crds/agent-workspace.ts';
import { done, retry, type ReconcileResult } from '../../kube/queue.ts';
import { compileWorkspace, tokenReference } from '../../routes/compile.ts';
import { problem, resolved, type Problem, type Resolved } from '../../routes/problem.ts';
import { newToken } from '../../routes/credentials.ts';
import { grantedFilters } from '../../routes/grants/grants.ts';
import { unmatchedOfGrants } from '../../routes/grants/unmatched.ts';
import { convergePod, judgePod } from './pod.ts';
import { listedBy } from '../server/catalogue.ts';
import { belongsTo } from '../cluster/apply.ts';
import type { Cluster } from '../cluster/context.ts';
import { exposure } from '../install/exposure.ts';
import { keyOf, type Child } from '../cluster/kinds.ts';
import { childName } from '../render/labels.ts';
import { tokenSecret } from '../render/secret.ts';
import type { Reader } from '../cluster/references.ts';
import {
  awaitingGateway,
  failing,
  nothingMatched,
  report,
  settled,
  withoutGateway,
  type Caveat,
  type Verdict,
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
function callerHost(workspace: AgentWorkspace, { observed }: Cluster): string {
  if (!hasPod(workspace.spec)) return OUTSIDE_HOST;
  const service = observed.children.Service.get(childName(workspace));
  const address = belongsTo(workspace, service) ? service?.spec.clusterIP : undefined;
  if (!address) return NO_PORTS_HOST;
  return isIPv6(address) ? `[${address}]` : address;
}

function readToken(workspace: AgentWorkspace, reader: Reader, { observed }: Cluster): Resolved<string> {
  const reference = tokenReference(workspace);
  if (!reference) return problem('NoToken', 'it has no token, because its people log in');
  const token = reader.readSecret(reference);
  if (workspace.spec.tokenFrom || belongsTo(workspace, observed.children.Secret.get(reference.name))) return token;
  return problem('SecretMissing', `Secret "${reference.name}" has not been made yet`);
}

/** Sets or removes the workspace's entry in the route table, with no wait. */
export function routeWorkspace(name: string, cluster: Cluster, reader?: Reader): Problem | undefined {
  const [workspace, key] = [cluster.observed.workspaces.get(name), `AgentWorkspace/${name}`];
  if (!workspace || workspace.metadata.deletionTimestamp) {
    cluster.sources.forget(key);
    return cluster.routing.set(key, undefined);
  }
  if (workspace.spec.suspend) return cluster.routing.set(key, undefined);
  const token = hasToken(workspace.spec)
    ? readToken(workspace, reader ?? cluster.sources.reader(key), cluster)
    : resolved(undefined);
  const compiled = token.ok
    ? compileWorkspace(workspace, { token: token.value, callerHost: callerHost(workspace, cluster) })
    : token;
  if (!compiled.ok) return cluster.routing.set(key, undefined) ?? compiled;
  return cluster.routing.set(key, { workspace: compiled.value });
}

function credential(workspace: AgentWorkspace, reader: Reader, cluster: Cluster): Child[] {
  if (workspace.spec.tokenFrom || !hasToken(workspace.spec)) return [];
  const token = readToken(workspace, reader, cluster);
  return [tokenSecret(workspace, (token.ok && token.value) || newToken())];
}

function judge(workspace: AgentWorkspace, { gateways, routing, configuration }: Cluster): Verdict {
  if (routing.sharesItsToken(workspace.metadata.name)) {
    return failing(
      problem('TokenShared', 'another workspace has the same token, so the gateway accepts it for neither'),
    );
  }
  const held = gateways.holds(keyOf(workspace));
  const accepted = hasToken(workspace.spec) ? 'its token' : "its people's logins";
  if (workspace.spec.suspend) return held ? settled('Suspended', `the gateway refuses ${accepted}`) : awaitingGateway;
  if (!hasToken(workspace.spec) && !configuration.settings.oidc) return failing(NO_ISSUER);
  return (
    withoutGateway(gateways.availability) ??
    (held ? settled('Ready', `the gateway accepts ${accepted}`) : awaitingGateway)
  );
}

function grantedCount({ spec }: AgentWorkspace, { observed }: Cluster): number {
  return observed.servers.list().filter(({ metadata }) => grantedFilters(spec.servers ?? [], metadata.name).length)
    .length;
}

function unmatched({ spec }: AgentWorkspace, cluster: Cluster): Caveat | undefined {
  const servers = cluster.observed.servers.list().map(({ metadata }) => metadata.name);
  return nothingMatched(unmatchedOfGrants(spec.servers ?? [], servers, (server) => listedBy(server, cluster)));
}

export async function reconcileWorkspace(name: string, cluster: Cluster): Promise<ReconcileResult> {
  const reader = cluster.sources.reader(`AgentWorkspace/${name}`);
  // Before any write, so that a revocation waits for none.
  routeWorkspace(name, cluster, reader);
  const workspace = cluster.observed.workspaces.get(name);
  if (!workspace || workspace.metadata.deletionTimestamp) return done;

  const secret = tokenReference(workspace)?.name;
  const refused = await cluster.children.apply(workspace, credential(workspace, reader, cluster));
  const pod = await convergePod(workspace, readToken(workspace, reader, cluster), reader, cluster);
  if (pod.wanted) await cluster.children.prune(workspace, [...(secret ? [`Secret/${secret}`] : []), ...pod.wanted]);
  const unrouted = routeWorkspace(name, cluster, reader);

  const cause = refused ?? unrouted ?? pod.problem;
  const { origin, caveat } = exposure(cluster);
  const fields = { url: `${origin}/mcp`, tokenSecret: secret, servers: grantedCount(workspace, cluster) };
  const verdict = cause ? failing(cause) : (judgePod(workspace, reader, cluster) ?? judge(workspace, cluster));
  await report(workspace, { verdict, caveats: [unmatched(workspace, cluster), caveat, pod.caveat], fields }, cluster);
  return cause?.reason === 'ApplyRefused' ? retry : done;
}
