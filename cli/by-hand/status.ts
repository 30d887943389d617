// `cortex status` for a running gateway, read from its console's API.
import { CONSOLE_PATH, type Difference, type ServerDetail, type ServerSummary } from '../../gateway/console/shapes.ts';
import { backgroundLog } from '../dev/record.ts';
import { columns, quotedLines, visible } from '../terminal.ts';
import { askConsole, devAt } from './console.ts';
import { atGateway, type GatewayArguments } from './gateway.ts';

function overview(servers: ServerSummary[]): string[][] {
  if (servers.length === 0) return [['There are no servers. cortex init brings in yours.']];
  const rows = servers.map(({ name, state, tools, project = '' }) => [name, state, String(tools), project]);
  const causes = servers.flatMap(({ name, cause }) => (cause ? `${name}: ${cause.replaceAll('\n', '\n  | ')}` : []));
  return [
    columns([['SERVER', 'STATUS', 'TOOLS', servers.some(({ project }) => project) ? 'PROJECT' : ''], ...rows]),
    causes,
  ];
}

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
    const dev = devAt(link);
    const path = name === undefined ? '/servers' : `/servers/${encodeURIComponent(name)}`;
    const answer = await askConsole<ServerSummary[] | ServerDetail>(link, path);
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
