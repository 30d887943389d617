// `cortex status`: an overview of the install, or one server's catalogue for review.
import type { McpServer } from '../../crds/mcp-server.ts';
import type { Condition } from '../../crds/resource.ts';
import { ExposedList } from '../../gateway/catalogue/exposed-list.ts';
import { pinOf } from '../../gateway/catalogue/transforms/pin.ts';
import { parseExact } from '../../json/exact.ts';
import type { KubeClient } from '../../kube/client.ts';
import { Catalogue } from '../../mcp/client/catalogue/catalogue.ts';
import { LIST_KINDS, type ListKind } from '../../mcp/protocol/lists.ts';
import { TYPES, type Resource, type DataObject } from '../../operator/cluster/kinds.ts';
import { serverChildName } from '../../routes/compile.ts';
import { compileTools, unapproved } from '../../routes/grants/pin.ts';
import { CATALOGUE_STORE, unpackCatalogue } from '../../routes/state.ts';
import { columns, visible } from '../terminal.ts';
import { stalenessOf } from './operator.ts';
import { existing, inCluster, readyCondition, type Scope } from './resources.ts';

const messages = ({ kind, metadata, status }: Resource, wanted: (condition: Condition) => boolean): string[] =>
  (status.conditions ?? []).filter(wanted).map(({ message }) => `${kind} ${metadata.name}: ${message}`);

const failedConditions = (resource: Resource): string[] =>
  messages(resource, ({ type, status }) => type !== 'Ready' && status === 'False');

const conditionMessages = (resource: Resource): string[] => [
  ...messages(resource, ({ type }) => type === 'Reconciling' || type === 'Stalled'),
  ...failedConditions(resource),
];

/** A stale status says nothing of the present. */
function readiness(resource: Resource, isStale: boolean): ReturnType<typeof readyCondition> {
  const last = readyCondition(resource);
  return isStale ? { ...last, ready: 'Unknown', reason: `Stale (was ${last.reason})` } : last;
}

function row(resource: Resource, isStale: boolean): string[] {
  const { ready, reason } = readiness(resource, isStale);
  const count = resource.kind === 'McpServer' ? resource.status.tools : resource.status.servers;
  return [resource.metadata.name, ready, reason, String(count ?? ''), resource.status.url ?? ''];
}

async function overview(client: KubeClient, isStale: boolean): Promise<string[][]> {
  const [servers, workspaces] = await Promise.all([
    client.list<Resource>(TYPES.McpServer),
    client.list<Resource>(TYPES.AgentWorkspace),
  ]);
  const table = (name: string, count: string, items: Resource[]): string[] =>
    items.length > 0
      ? columns([[name, 'READY', 'STATUS', count, 'URL'], ...items.map((item) => row(item, isStale))])
      : [`No ${name.toLowerCase()}s in namespace ${client.namespace}.`];
  return [
    table('SERVER', 'TOOLS', servers.items),
    table('WORKSPACE', 'SERVERS', workspaces.items),
    [...servers.items, ...workspaces.items].flatMap(conditionMessages),
  ];
}

const HEADINGS: Record<ListKind, string> = {
  tools: 'Tools',
  prompts: 'Prompts',
  resources: 'Resources',
  resourceTemplates: 'Resource templates',
};

/** The digest is worked out from what is shown, so that pinning it approves exactly that. */
function underReview({ metadata: { name }, spec }: McpServer, catalogue: Catalogue): string[][] {
  const tools = compileTools(spec.tools);
  const exposed = (kind: ListKind): ExposedList => new ExposedList(name, tools, kind, catalogue.list(kind));
  const instructions = catalogue.description?.instructions;
  const lists = LIST_KINDS.flatMap((kind) => {
    const entries = (exposed(kind).pin?.covered ?? []).map((entry) => [JSON.stringify(entry, null, 2)]);
    return entries.length > 0 ? [[`# ${HEADINGS[kind]}`], ...entries] : [];
  });
  // The margin keeps a server from passing its own words off as this command's.
  const told = instructions ? [['# Instructions'], instructions.split('\n').map((line) => `| ${line}`)] : [];
  const digest = pinOf(catalogue.description, exposed);
  const differing = unapproved(tools, digest);
  const comparison = differing.length > 0 ? `differs in ${differing.join(', ')}` : 'matches';
  const pinned = spec.tools?.pin === undefined ? 'none' : `${spec.tools.pin} (${comparison})`;
  return [
    ...told,
    ...lists,
    [`Tools:  ${exposed('tools').pin?.covered.length}`, `Digest: ${digest}`, `Pin:    ${pinned}`],
  ];
}

async function review(name: string, client: KubeClient, isStale: boolean): Promise<string[][]> {
  const server = await existing<McpServer>(client, 'McpServer', name);
  const { reason, message } = readiness(server, isStale);
  const head = [`McpServer ${name}: ${reason}: ${message}`, ...failedConditions(server)];
  const stored = await client.get<DataObject>(TYPES.ConfigMap, serverChildName(name));
  const packed = stored?.binaryData?.[CATALOGUE_STORE.key];
  if (!packed) return [head, ['No catalogue of its tools is stored.']];
  const catalogue = new Catalogue();
  catalogue.restore(parseExact(unpackCatalogue(packed)));
  return [head, ...underReview(server, catalogue)];
}

export async function showStatus(name: string | undefined, scope: Scope & { output?: string }): Promise<void> {
  if (scope.output === 'json') throw new Error('for a cluster as JSON, use --url, or kubectl get mcpservers -o json');
  const blocks = await inCluster(scope, async (client) => {
    const { isStale, warning } = await stalenessOf(client);
    const shown = await (name === undefined ? overview(client, isStale) : review(name, client, isStale));
    return [warning ? [warning] : [], ...shown];
  });
  const text = blocks.filter((lines) => lines.length > 0).map((lines) => lines.join('\n'));
  console.log(visible(text.join('\n\n')));
}
