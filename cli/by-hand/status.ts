// `cortex status` for a running gateway, read from its console's API.
import {
  API_PATH,
  CONSOLE_PATH,
  type Difference,
  type ServerDetail,
  type ServerSummary,
} from '../../gateway/console/shapes.ts';
import { isLoopback } from '../../net/addresses.ts';
import { backgroundLog, runningDev, type DevRecord } from '../dev/record.ts';
import type { Link } from '../link/link.ts';
import { ask } from '../link/requests.ts';
import { columns, visible } from '../terminal.ts';
import { atGateway, type GatewayArguments } from './gateway.ts';

async function read<T>(link: Link, path: string, dev: DevRecord | undefined): Promise<T> {
  // The MCP endpoint is what asks for a login.
  if (!dev) await ask(link, 'server/discover');
  const headers = dev && { authorization: `Bearer ${dev.key}` };
  const { statusCode, body } = await link.send({ method: 'GET', path: API_PATH + path, headers });
  const answer = (await body.json().catch(() => ({}))) as { error?: { message?: string } };
  if (statusCode === 200) return answer as T;
  throw new Error(answer.error?.message ?? `${link.url.origin} shows its status only to the user who started it`);
}

function overview(servers: ServerSummary[]): string[][] {
  if (servers.length === 0) return [['There are no servers. cortex init brings in yours.']];
  const rows = servers.map(({ name, state, tools, project = '' }) => [name, state, String(tools), project]);
  const causes = servers.flatMap(({ name, cause }) => (cause ? `${name}: ${cause.replaceAll('\n', '\n  | ')}` : []));
  return [
    columns([['SERVER', 'STATUS', 'TOOLS', servers.some(({ project }) => project) ? 'PROJECT' : ''], ...rows]),
    causes,
  ];
}

/** The margin keeps a server from passing its own words off as this command's. */
const quotedLines = (text: string): string[] => text.split('\n').map((line) => `| ${line}`);

const change = ({ kind, name, approved, present }: Difference): string[] => [
  `# Not approved, in ${kind}: ${JSON.stringify(name)}`,
  ...(approved ? ['It was:', ...quotedLines(JSON.stringify(approved, null, 2))] : []),
  ...(present ? ['It is:', ...quotedLines(JSON.stringify(present, null, 2))] : ['It is gone.']),
];

const detail = ({ output = [], pin, definitions, ...summary }: ServerDetail): string[][] => [
  ...overview([summary]),
  columns(definitions.map(({ name, bytes }) => [name, `${bytes} bytes`])),
  ...(pin ? [...pin.differences.map(change), [`Digest: ${pin.digest}`]] : []),
  output.length > 0 ? ['# Its last output', ...quotedLines(output.slice(-20).join('\n'))] : [],
];

export async function showGatewayStatus(name: string | undefined, options: GatewayArguments): Promise<void> {
  await atGateway(options, async (link) => {
    const dev = isLoopback(link.url.hostname) ? runningDev(link.url.port) : undefined;
    const path = name === undefined ? '/servers' : `/servers/${encodeURIComponent(name)}`;
    const answer = await read<ServerSummary[] | ServerDetail>(link, path, dev);
    if (options.output === 'json') return console.log(JSON.stringify(answer, null, 2));
    const head = [
      `Gateway: ${link.url.href}${dev ? `, in process ${dev.pid} of cortex dev` : ''}`,
      `Console: ${link.url.origin}${CONSOLE_PATH}${dev ? `#key=${dev.key}` : ''}`,
      ...(dev?.background ? [`Log:     ${backgroundLog()}`] : []),
    ];
    const blocks = [head, ...(Array.isArray(answer) ? overview(answer) : detail(answer))];
    console.log(
      visible(
        blocks
          .filter((lines) => lines.length > 0)
          .map((lines) => lines.join('\n'))
          .join('\n\n'),
      ),
    );
  });
}
