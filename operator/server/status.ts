// Pure: from what the cluster and the gateways say of a server to its status.
import type { McpServer, McpServerStatus } from '../../crds/mcp-server.ts';
import { revisionOf, type Served } from '../../routes/compile.ts';
import type { Problem } from '../../routes/problem.ts';
import { compileTools, unapproved } from '../../routes/grants/pin.ts';
import type { ServerState } from '../../routes/state.ts';
import {
  CONNECTING,
  failing,
  gatewayUnavailable,
  nothingMatched,
  onlyReported,
  progressing,
  settled,
} from '../status/conditions.ts';
import { wasReady, type Cause, type FalseCondition, type Health, type StatusUpdate } from '../status/conditions.ts';
import { diagnose } from '../status/diagnosis.ts';
import type { Availability } from '../gateways/fleet.ts';
import type { Quote } from '../status/mask.ts';
import type { SleepPhase } from './sleep.ts';
import { isReady, type Workload } from '../status/workload.ts';
import type { Exposure } from '../install/exposure.ts';
import { unmatchedOfServer, type Listed } from '../../routes/grants/unmatched.ts';
import { compileRules } from '../../routes/rules/rules.ts';

export interface ServerView {
  server: McpServer;
  phase: SleepPhase;
  /** Absent for a `url` server. */
  workload?: Workload;
  availability: Availability;
  /** From each gateway replica that takes calls. */
  states: (ServerState | undefined)[];
  /** Whether all of those replicas have applied the server's present route. */
  applied: boolean;
  quote: Quote;
  /** Why the route could not be set, or the children not applied. */
  problem?: Problem;
  catalogueProblem?: Problem;
  instances: { server: Served; problem?: Problem; workload?: Workload }[];
  exposure: Exposure;
  listed: () => Listed | undefined;
}

const READY = settled('Ready', 'the gateway can call it');
const SLEEPING = settled('Sleeping', 'it has no pods, and a call wakes it');
const AWAITING_LOGIN = settled(
  'LoginRequired',
  'it waits for each caller to log in to it with their own account; the first call gives the link',
);
const MAX_INFO_LENGTH = 128;

function currentStates({ server, states }: ServerView): (ServerState | undefined)[] {
  const revision = revisionOf(server);
  return states.map((state) => (state?.revision === revision ? state : undefined));
}

function gatewayFailure(view: ServerView): Cause | undefined {
  // The pods are known to be there by now, so a replica that sees none is a moment behind.
  const state = currentStates(view).find((one) => one?.health === 'failing' && one.reason !== 'NoEndpoints');
  if (!state) return undefined;
  return { reason: state.reason ?? 'Unreachable', message: view.quote(state.message ?? 'the gateway cannot call it') };
}

/** A replica of 0.1.0 reports only the tools' digest, so its report counts only when no newer replica gives a pin. */
function presentPin(states: (ServerState | undefined)[]): string | undefined {
  return states.find((state) => state?.pin)?.pin ?? states[0]?.toolsDigest;
}

const remedy = ({ metadata }: McpServer, pin: string | undefined): string =>
  `review them with \`cortex status ${metadata.name}\`, then set spec.tools.pin to ${pin}`;

/** Called only once the gateways have read the present pods, because the pin may have been written for those. */
function brokenPin({ server, states }: ServerView): Health | undefined {
  const { pin } = compileTools(server.spec.tools);
  const changed = pin === undefined ? [] : states.filter((state) => state?.toolsDigest !== pin);
  if (changed.length === 0) return undefined;
  const message = `its tools are not the pinned ones, and are withheld: ${remedy(server, presentPin(changed))}`;
  return failing({ reason: 'ToolsChanged', message });
}

/** The tools are the pinned ones and can be called, so the server stays Ready while its other text is withheld. */
export function unreviewedText(view: ServerView): FalseCondition | undefined {
  const { server } = view;
  const pin = currentStates(view).find((state) => state?.pin)?.pin ?? handshakeOf(view).toolsDigest;
  const kinds = pin === undefined ? [] : unapproved(compileTools(server.spec.tools), pin);
  if (kinds.length === 0 || kinds.includes('tools')) return undefined;
  const message = `its pin does not cover its present ${kinds.join(', ')}, which are withheld: ${remedy(server, pin)}`;
  return { type: 'Reviewed', reason: 'TextWithheld', message };
}

/** Clients get the rest of each list, so the server stays Ready. */
export function mendedEntries(view: ServerView): FalseCondition | undefined {
  const mended = currentStates(view).find((state) => state?.mended)?.mended;
  return mended ? { type: 'WellFormed', reason: 'EntriesMended', message: view.quote(mended) } : undefined;
}

function byGateway(view: ServerView): Health {
  const absent = gatewayUnavailable(view.availability);
  if (absent) return absent;
  const failure = gatewayFailure(view);
  if (failure) return failing(failure);
  const pods = view.workload?.serving ?? [];
  const reachesAll = (state?: ServerState): boolean =>
    state?.health === 'ready' && (state.awaitsLogin ?? pods.every((address) => state.endpoints.includes(address)));
  if (!view.applied || !currentStates(view).every(reachesAll))
    return { ...CONNECTING, tentative: wasReady(view.server) };
  // A pin is then checked against each account's own lists.
  if (view.states.some((state) => state?.awaitsLogin)) return AWAITING_LOGIN;
  return brokenPin(view) ?? (view.phase === 'asleep' ? SLEEPING : READY);
}

function starting({ current }: Workload): Health {
  const running = current.some(({ status }) => status.containerStatuses?.every(({ state }) => state?.running));
  const probe = current[0]?.spec.containers[0]?.readinessProbe?.tcpSocket;
  const awaited = probe ? `listen on port ${probe.port}, on every address` : 'pass its readiness probe';
  return progressing('Starting', running ? `waiting for its container to ${awaited}` : 'waiting for its pod to start');
}

function whileRolling(view: ServerView, workload: Workload): Health {
  const { server, phase, availability } = view;
  const cause = diagnose(workload, view.quote);
  // Once a generation has worked, its pods keep the server Ready through restarts, rotations, scaling and upgrades.
  const usable = wasReady(server) && (availability === 'available' || availability === 'unknown');
  // An old pod may end before its Service lists the new one, so the pods' own readiness counts here.
  const ready = usable && workload.live.some(isReady) && !gatewayFailure(view);
  if (cause) return { ...failing(cause), ready };
  if (phase === 'waking' && usable)
    return { ...progressing('Waking', 'calls are held until its pod is ready'), ready: true };
  if (workload.serving.length === 0 && !ready) return starting(workload);
  return { ...progressing('RollingOut', 'its pods are being replaced or scaled'), ready };
}

export function serverHealth(view: ServerView): Health {
  const { server, phase, workload } = view;
  if (server.spec.url !== undefined || phase === 'asleep') return byGateway({ ...view, workload: undefined });
  if (!workload) return progressing('Starting', 'waiting for its Deployment');
  // A rollout can look complete while the Deployment is still at zero, or while calls are still held.
  if (!workload.rolledOut || workload.serving.length === 0 || phase === 'waking') return whileRolling(view, workload);
  return byGateway(view);
}

type Handshake = Pick<McpServerStatus, 'protocolVersion' | 'serverInfo' | 'tools' | 'toolsDigest'>;

/** What the gateways learnt in their handshake. The stored values stay while the gateways are silent or disagree. */
export function handshakeOf(view: ServerView): Handshake {
  const answers = currentStates(view).flatMap((state) => (state?.health === 'ready' ? [state] : []));
  const [fresh] = answers.every((state) => state.catalogueDigest === answers[0]?.catalogueDigest) ? answers : [];
  const { protocolVersion, serverInfo, tools } = fresh ?? view.server.status;
  const toolsDigest = fresh ? presentPin(answers) : view.server.status.toolsDigest;
  const shown = (text: unknown): string => view.quote(String(text).slice(0, MAX_INFO_LENGTH));
  const info = fresh && serverInfo ? { name: shown(serverInfo.name), version: shown(serverInfo.version) } : serverInfo;
  return { protocolVersion, serverInfo: info, tools, toolsDigest };
}

/** Names the first instance that cannot run. The server stays Ready, because the other workspaces can call it. */
function instancesCondition({ instances, quote }: ServerView): FalseCondition | undefined {
  for (const { server, problem, workload } of instances) {
    const cause = problem ?? (workload && diagnose(workload, quote));
    if (cause) return { ...cause, type: 'InstancesReady', message: `for ${server.workspace}, ${cause.message}` };
  }
  return undefined;
}

/** The server stays Ready, because those who have a process can call it. */
function noRoom(view: ServerView): FalseCondition | undefined {
  const full = currentStates(view).find((state) => state?.full)?.full;
  if (!full) return undefined;
  const [reason, cause, field] =
    full.limit === 'memory'
      ? ['MemoryFull', 'has no memory for another process', 'resources.limits.memory']
      : ['ProcessLimit', 'runs as many processes as it may', 'processes.max'];
  const pod = full.workspace === undefined ? 'its pod' : `the pod of workspace ${full.workspace}`;
  const fields = `spec.${field}${full.workspace === undefined ? ' or spec.replicas' : ''}`;
  return { type: 'HasRoom', reason, message: `callers were refused, because ${pod} ${cause}: raise ${fields}` };
}

/** A server with a rule that does not compile keeps its route, and the sidecar refuses its calls. */
function brokenRule({ spec }: McpServer): Cause | undefined {
  const [fault] = compileRules(spec.guardrails).faults;
  return fault && { reason: 'InvalidSpec', message: fault.message };
}

export function serverStatus(view: ServerView): StatusUpdate {
  const { server, exposure, catalogueProblem } = view;
  const cause = view.problem ?? brokenRule(server);
  const listed = (server.spec.tools ?? server.spec.guardrails) && view.listed();
  return {
    health: cause ? failing(cause) : serverHealth(view),
    falseConditions: [
      exposure.condition,
      instancesCondition(view),
      catalogueProblem && { ...catalogueProblem, type: 'CatalogueStored' },
      unreviewedText(view),
      noRoom(view),
      mendedEntries(view),
      onlyReported(server),
      listed && nothingMatched(unmatchedOfServer(server.spec, listed)),
    ],
    fields: { url: `${exposure.origin}/${server.metadata.name}/mcp`, ...handshakeOf(view) },
  };
}
