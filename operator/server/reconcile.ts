import type { McpServer } from '../../crds/mcp-server.ts';
import { againIn, done, retry, type ReconcileResult } from '../../kube/queue.ts';
import type { Served } from '../../routes/compile.ts';
import type { Problem } from '../../routes/problem.ts';
import { compileDenyRules } from '../../routes/rules/deny-rules.ts';
import { unmatchedOfServer } from '../../routes/grants/unmatched.ts';
import { listedBy, storeCatalogue } from './catalogue.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import { exposure } from '../install/exposure.ts';
import { instancesCondition } from './instances.ts';
import { CHILD_KINDS, keyOf, type Child } from '../cluster/kinds.ts';
import { childName } from '../render/labels.ts';
import { scaleToZero, restoreReplicas } from './scaling.ts';
import { planServer, type ServerPlan } from './plan.ts';
import { handshakeOf, serverHealth, unreviewedText } from './status.ts';
import { failing, nothingMatched, writeStatus, settled, type FalseCondition } from '../status/conditions.ts';
import { observeWorkload } from '../status/workload.ts';

/** Its turn normally comes with the end of another's rollout. */
const UPGRADE_RECHECK_MS = 30_000;

async function suspend(server: McpServer, context: ReconcileContext): Promise<ReconcileResult> {
  await scaleToZero(observeWorkload(server, context.cache), context);
  // Instances are made again when they are called.
  await context.children.prune(server, namedChildren(server));
  await writeStatus(
    server,
    { health: settled('Suspended', 'it has no pods and offers no tools'), fields: {} },
    context,
  );
  return done;
}

async function apply(
  { server, children }: ServerPlan,
  context: ReconcileContext,
): Promise<{ problem?: Problem; deferred?: Child }> {
  if (!children.ok) return { problem: children };
  const deferred = children.value.find(
    (child) => child.kind === 'Deployment' && context.upgrades.defers(server, child),
  );
  const due = children.value.filter((child) => child !== deferred);
  const problem = await context.children.apply(server, due).finally(() => context.upgrades.release(keyOf(server)));
  return { problem, deferred };
}

async function converge(plan: ServerPlan, context: ReconcileContext): Promise<{ problem?: Problem; dueInMs: number }> {
  // Down before the apply and up after it, so that no pod starts from a template that is about to change.
  if (plan.phase === 'asleep') await scaleToZero(observeWorkload(plan.server, context.cache), context);
  const { problem, deferred } = await apply(plan, context);
  if (plan.phase !== 'asleep') await restoreReplicas(observeWorkload(plan.server, context.cache), context);
  return { problem, dueInMs: Math.min(deferred ? UPGRADE_RECHECK_MS : Infinity, plan.dueInMs ?? Infinity) };
}

const namedChildren = (server: Served): string[] => CHILD_KINDS.map((kind) => `${kind}/${childName(server)}`);

/** What cannot be rendered keeps what it has. */
const wantedChildren = ({ server, children }: ServerPlan): string[] =>
  children.ok ? [...children.value.map(keyOf), `ConfigMap/${childName(server)}`] : namedChildren(server);

/** Such a server keeps its route, and the sidecar refuses its calls. */
function brokenRule({ spec }: McpServer): Problem | undefined {
  const [fault] = compileDenyRules(spec.guardrails?.deny).faults;
  return fault && { ok: false, reason: 'InvalidSpec', message: fault.message };
}

function unmatched({ metadata, spec }: McpServer, context: ReconcileContext): FalseCondition | undefined {
  const listed = (spec.tools ?? spec.guardrails?.deny) && listedBy(metadata.name, context);
  return listed && nothingMatched(unmatchedOfServer(spec, listed));
}

async function reportServer(
  plan: ServerPlan,
  { problem, trouble }: { problem?: Problem; trouble?: FalseCondition },
  context: ReconcileContext,
): Promise<Problem | undefined> {
  const { server, phase, reader } = plan;
  const { gateways, cache } = context;
  const unstored = await storeCatalogue(server, context);
  const view = {
    server,
    phase,
    workload: observeWorkload(server, cache),
    availability: gateways.availability,
    states: gateways.reports(server.metadata.name).map((one) => one?.state),
    applied: gateways.hasApplied(keyOf(server)),
    quote: reader.quote,
  };
  const { origin, condition } = exposure(context, server.spec.host);
  const findings = {
    health: problem ? failing(problem) : serverHealth(view),
    falseConditions: [
      condition,
      trouble,
      unstored && { ...unstored, type: 'CatalogueStored' as const },
      unreviewedText(view),
      unmatched(server, context),
    ],
    fields: { url: `${origin}/${server.metadata.name}/mcp`, ...handshakeOf(view) },
  };
  await writeStatus(server, findings, context);
  return unstored;
}

export async function reconcileServer(name: string, context: ReconcileContext): Promise<ReconcileResult> {
  const plans = planServer(name, context);
  const server = context.cache.servers.get(name);
  if (!server || server.metadata.deletionTimestamp) return done; // Owner references remove the children.
  const [own] = plans;
  if (!own) return suspend(server, context);

  const results = [];
  for (const plan of plans) results.push({ server: plan.server, ...(await converge(plan, context)) });
  await context.children.prune(server, plans.flatMap(wantedChildren));

  const trouble = instancesCondition(results.slice(1), own.reader, context);
  const unstored = await reportServer(own, { problem: results[0]?.problem ?? brokenRule(server), trouble }, context);
  const dueInMs = Math.min(...results.map((result) => result.dueInMs));
  const problems = [unstored, ...results.map((result) => result.problem)];
  if (dueInMs !== 0 && problems.some((one) => one?.reason === 'ApplyRefused')) return retry;
  return againIn(Number.isFinite(dueInMs) ? dueInMs : undefined);
}
