// Cortex as shipped: the built gateway and its sidecar as two processes, on a route table in a real API server.
import type { ChildProcess } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { mcpServer } from '../../crds/mcp-server.ts';
import { API_VERSION } from '../../crds/resource.ts';
import { clusterTarget, compileServer } from '../../routes/compile.ts';
import { problem } from '../../routes/problem.ts';
import { hashToken } from '../../routes/credentials.ts';
import {
  encodeTable,
  TABLE_SECRET,
  type Access,
  type ServerRoute,
  type SharedGuardrails,
  type WorkspaceRoute,
} from '../../routes/table.ts';
import { apply } from './cluster.ts';
import { CORTEX, nextPort, start, until, type Env } from './processes.ts';

const KEY = 'the key of the benchmark';
const GUARDRAILS = {
  rewriteLoopback: 'caller',
  deny: [{ when: 'tool == "echo" && args.text.startsWith("rm -rf")', message: 'Not that.' }],
};

export const tokenOf = (workspace: string): string => `the-token-of-${workspace}`;
export const bearer = (workspace = 'bench'): Env => ({ authorization: `Bearer ${tokenOf(workspace)}` });

type Spec = { guardrails?: object } & Record<string, unknown>;

/** Every server has a rewrite and a deny rule. */
export const resourceOf = (name: string, spec: Spec): object => ({
  apiVersion: API_VERSION,
  kind: 'McpServer',
  metadata: { name },
  spec: { ...spec, guardrails: { ...GUARDRAILS, ...spec.guardrails } },
});

export function route(name: string, spec: Spec): ServerRoute {
  const server = mcpServer.parse(resourceOf(name, spec));
  const compiled = compileServer(server, {
    target: clusterTarget(server),
    key: KEY,
    readSecret: () => problem('', ''),
  });
  if (!compiled.ok) throw new Error(compiled.message);
  return compiled.value;
}

export const workspace = (name = 'bench', more: Partial<WorkspaceRoute> = {}): WorkspaceRoute => ({
  name,
  tokenHash: hashToken(tokenOf(name)),
  grants: [{ name: '*', tools: { deny: ['delete_*'] } }],
  toolSearch: false,
  callerHost: 'host.docker.internal',
  ...more,
});

interface Container {
  args?: string[];
  env?: { name: string; value?: string }[];
  resources?: { limits: { memory: string } };
}

/** What the manifest gives the container that runs this command: its fixed variables and its memory limit. */
export function shipped(command: string): { env: Env; memory: string | undefined } {
  type Deployment = { spec?: { template?: { spec: { containers: Container[]; initContainers: Container[] } } } };
  const objects = parseAllDocuments(readFileSync('manifests/base/gateway.yaml', 'utf8'));
  const pod = objects.map((one) => (one.toJS() as Deployment).spec?.template?.spec).find(Boolean);
  const containers = pod ? [...pod.containers, ...pod.initContainers] : [];
  const { env = [], resources } = containers.find(({ args }) => args?.[0] === command) ?? {};
  const fixed = env.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value] as const]));
  return { env: Object.fromEntries(fixed), memory: resources?.limits.memory };
}

export interface GatewaySetting {
  servers: ServerRoute[];
  workspaces?: WorkspaceRoute[];
  oidc?: Access['oidc'];
  /** Those of the install's settings. */
  guardrails?: SharedGuardrails;
  env?: Env;
  /** Starts one of the two containers. */
  launch?: (command: string[], env: Env, container: string) => ChildProcess;
}

export interface RunningGateway {
  origin: string;
  namespace: string;
  /** The host:port of the guardrails. */
  sidecar: string;
  processes: [gateway: ChildProcess, sidecar: ChildProcess];
  /** From their start until the gateway was ready. */
  startedInMs: number;
  serve(servers: ServerRoute[]): Promise<void>;
}

export async function startGateway(setting: GatewaySetting): Promise<RunningGateway> {
  const { workspaces = [workspace()], oidc, guardrails, env, launch = (command, all) => start(command, all) } = setting;
  const [port, sidecarPort] = [nextPort(), nextPort()];
  const [namespace, origin, sidecar] = [`bench-${port}`, `http://127.0.0.1:${port}`, `127.0.0.1:${sidecarPort}`];
  const serve = (servers: ServerRoute[]): Promise<void> => {
    const table = encodeTable({ key: KEY, access: { hosts: [], origins: [], oidc }, servers, workspaces, guardrails });
    return apply(
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
      {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: TABLE_SECRET.name, namespace },
        data: { [TABLE_SECRET.key]: table },
      },
    );
  };
  await serve(setting.servers);

  const began = performance.now();
  const run = (command: string, ...args: string[]): ChildProcess =>
    launch([...CORTEX, command, '--namespace', namespace, ...args], { ...shipped(command).env, ...env }, command);
  const processes: RunningGateway['processes'] = [
    run('gateway', '--port', port, '--internal-port', nextPort(), '--guardrails', sidecar),
    run('guardrails', '--port', sidecarPort),
  ];
  await until('the gateway', async () => (await fetch(`${origin}/readyz`)).ok, 10);
  return { origin, namespace, sidecar, processes, serve, startedInMs: performance.now() - began };
}
