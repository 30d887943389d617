// `cortex tools`: lists or searches the tools that the caller may use.
import type { JsonObject } from '../../json/exact.ts';
import { toolsAt } from '../link/requests.ts';
import { columns, visible } from '../terminal.ts';
import { describeParameters } from './arguments.ts';
import { atGateway, type GatewayArguments } from './gateway.ts';

const SUMMARY_LENGTH = 100;

const descriptionOf = ({ description }: JsonObject): string =>
  typeof description === 'string' ? description.trim() : '';

function summaryOf(tool: JsonObject): string {
  const [line = ''] = descriptionOf(tool).split(/(?<=\.)\s|\n/, 1);
  return line.length > SUMMARY_LENGTH ? `${line.slice(0, SUMMARY_LENGTH)}…` : line;
}

function matching(tools: JsonObject[], words: string[]): JsonObject[] {
  const named = tools.filter(({ name }) => name === words.join(' '));
  const wanted = words.flatMap((word) => word.toLowerCase().split(/\s+/));
  const has = (tool: JsonObject): boolean =>
    wanted.every((word) => `${String(tool.name)} ${descriptionOf(tool)}`.toLowerCase().includes(word));
  return named.length > 0 ? named : tools.filter(has);
}

export async function showTools(words: string[], options: GatewayArguments): Promise<void> {
  const tools = matching(await atGateway(options, toolsAt), words);
  const [first] = tools;
  if (options.output === 'json') return console.log(JSON.stringify(tools, null, 2));
  if (!first)
    return console.error(
      words.length > 0 ? 'No tool has all of these words.' : 'There are no tools. cortex status says why.',
    );
  const whole = [[String(first.name), descriptionOf(first)], columns(describeParameters(first))];
  const lines =
    words.length > 0 && tools.length === 1
      ? whole
      : [columns(tools.map((tool) => [String(tool.name), summaryOf(tool)]))];
  console.log(
    visible(
      lines
        .map((block) => block.join('\n'))
        .join('\n\n')
        .trimEnd(),
    ),
  );
}
