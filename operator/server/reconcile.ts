import type { McpServer } from '../../crds/mcp-server.ts';
import { againIn, done, retry, type ReconcileResult } from '../../kube/queue.ts';
import type { Served } from '../../routes/compile.ts';
import type { Problem } from '../../routes/problem.ts';
import { compileDenyRules } from '../../routes/rules/deny-rules.ts';
import { unmatchedOfServer } from '../../routes/grants/unmatched.ts';
import { listedBy, storeCatalogue } from './catalogue.ts';
import type { Cluster } from '../cluster/context.ts';
import { exposure } from '../install/exposure.ts';
import { instanceTrouble } from './instances.ts';
import { CHILD_KINDS, keyOf, type Child } from '../cluster/kinds.ts';
import { childName } from '../render/labels.ts';
import { park, unpark } from './scaling.ts';
import { planServer, type Plan } from './plan.ts';
import { handshakeOf, judgeServer, unreviewedText } from './status.ts';
import { failing, nothingMatched, report, settled, type Caveat } from '../status/conditions.ts';
import { observeWorkload } from '../status/workload.ts';

/** Its turn normally comes with the end of another's rollout. */
const UPGRADE_RECHECK_MS = 30_000;

async function suspend(server: McpServer, cluster: Cluster): Promise<ReconcileResult> {
  await park(observeWorkload(server, cluster.observed), cluster);
  // Instances are made again when they are called.
  await cluster.children.prune(server, namedChildren(server));
  await report(server, { verdict: settled('Suspended', 'it has no pods and offers no tools'), fields: {} }, cluster);
  return done;
}

async function apply({ server, children }: Plan, cluster: Cluster): Promise<{ problem?: Problem; deferred?: Child }> {
  if (!children.ok) return { problem: children };
  const deferred = children.value.find(
    (child) => child.kind === 'Deployment' && cluster.upgrades.defers(server, child),
  );
  const due = children.value.filter((child) => child !== deferred);
  const problem = await cluster.children.apply(server, due).finally(() => cluster.upgrades.release(keyOf(server)));
  return { problem, deferred };
}

async function converge(plan: Plan, cluster: Cluster): Promise<{ problem?: Problem; dueInMs: number }> {
  // Down before the apply and up after it, so that no pod starts from a template that is about to change.
  if (plan.phase === 'asleep') await park(observeWorkload(plan.server, cluster.observed), cluster);
  const { problem, deferred } = await apply(plan, cluster);
  if (plan.phase !== 'asleep') await unpark(observeWorkload(plan.server, cluster.observed), cluster);
  return { problem, dueInMs: Math.min(deferred ? UPGRADE_RECHECK_MS : Infinity, plan.dueInMs ?? Infinity) };
}

const namedChildren = (server: Served): string[] => CHILD_KINDS.map((kind) => `${kind}/${childName(server)}`);

/** What cannot be rendered keeps what it has. */
const wantedChildren = ({ server, children }: Plan): string[] =>
  children.ok ? [...children.value.map(keyOf), `ConfigMap/${childName(server)}`] : namedChildren(server);

/** Such a server keeps its route, and the sidecar refuses its calls. */
function brokenRule({ spec }: McpServer): Problem | undefined {
  const [fault] = compileDenyRules(spec.guardrails?.deny).faults;
  return fault && { ok: false, reason: 'InvalidSpec', message: fault.message };
}

function unmatched({ metadata, spec }: McpServer, cluster: Cluster): Caveat | undefined {
  const listed = (spec.tools ?? spec.guardrails?.deny) && listedBy(metadata.name, cluster);
  return listed && nothingMatched(unmatchedOfServer(spec, listed));
}

async function conclude(
  plan: Plan,
  { problem, trouble }: { problem?: Problem; trouble?: Caveat },
  cluster: Cluster,
): Promise<Problem | undefined> {
  const { server, phase, reader } = plan;
  const { gateways, observed } = cluster;
  const unstored = await storeCatalogue(server, cluster);
  const view = {
    server,
    phase,
    workload: observeWorkload(server, observed),
    availability: gateways.availability,
    states: gateways.reports(server.metadata.name).map((one) => one?.state),
    held: gateways.holds(keyOf(server)),
    quote: reader.quote,
  };
  const { origin, caveat } = exposure(cluster, server.spec.host);
  const findings = {
    verdict: problem ? failing(problem) : judgeServer(view),
    caveats: [
      caveat,
      trouble,
      unstored && { ...unstored, type: 'CatalogueStored' as const },
      unreviewedText(view),
      unmatched(server, cluster),
    ],
    fields: { url: `${origin}/${server.metadata.name}/mcp`, ...handshakeOf(view) },
  };
  await report(server, findings, cluster);
  return unstored;
}

export async function reconcileServer(name: string, cluster: Cluster): Promise<ReconcileResult> {
  const plans = planServer(name, cluster);
  const server = cluster.observed.servers.get(name);
  if (!server || server.metadata.deletionTimestamp) return done; // Owner references remove the children.
  const [own] = plans;
  if (!own) return suspend(server, cluster);

  const results = [];
  for (const plan of plans) results.push({ server: plan.server, ...(await converge(plan, cluster)) });
  await cluster.children.prune(server, plans.flatMap(wantedChildren));

  const trouble = instanceTrouble(results.slice(1), own.reader, cluster);
  const unstored = await conclude(own, { problem: results[0]?.problem ?? brokenRule(server), trouble }, cluster);
  const dueInMs = Math.min(...results.map((result) => result.dueInMs));
  const problems = [unstored, ...results.map((result) => result.problem)];
  if (dueInMs !== 0 && problems.some((one) => one?.reason === 'ApplyRefused')) return retry;
  return againIn(Number.isFinite(dueInMs) ? dueInMs : undefined);
}
