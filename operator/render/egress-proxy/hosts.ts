// The hosts that a resource with `egress.hosts` may reach: those that it lists, and those that its spec implies.
import { basename } from 'node:path/posix';
import { AGENTS } from '../../../workspace/agents.ts';
import type { Resource } from '../../cluster/kinds.ts';

const PYPI = ['pypi.org', 'files.pythonhosted.org'];
const REGISTRIES = new Map([
  ['npx', ['registry.npmjs.org']],
  ['uvx', PYPI],
  ['uv', PYPI],
]);
const GIT_PORTS = new Map([
  ['https:', 443],
  ['http:', 80],
  ['ssh:', 22],
]);

function hostOfRepository(address: string): string[] {
  // `user@host:path` is git's short form of an ssh URL.
  const url = URL.parse(address.replace(/^([\w.-]+@[\w.-]+):/, 'ssh://$1/'));
  const usualPort = url && GIT_PORTS.get(url.protocol);
  return usualPort ? [`${url.hostname.toLowerCase()}:${url.port || usualPort}`] : [];
}

function impliedHosts({ kind, spec }: Resource): string[] {
  if (kind === 'McpServer') return REGISTRIES.get(basename(spec.command?.[0] ?? '')) ?? [];
  return [...(spec.agent ? AGENTS[spec.agent].hosts : []), ...(spec.git ? hostOfRepository(spec.git.url) : [])];
}

export const hostsOf = (resource: Resource): string[] => [
  ...new Set([...(resource.spec.egress?.hosts ?? []), ...impliedHosts(resource)]),
];
