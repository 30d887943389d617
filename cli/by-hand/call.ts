// `cortex call`: calls one tool, through the same grants and guardrails as an agent.
import { text as readAll } from 'node:stream/consumers';
import type { DryRun } from '../../gateway/console/shapes.ts';
import { isObject, parseExact, type JsonObject } from '../../json/exact.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { ask, toolsAt } from '../link/requests.ts';
import { visible } from '../terminal.ts';
import { argumentsIn } from './arguments.ts';
import { askConsole } from './console.ts';
import { atGateway, type GatewayArguments } from './gateway.ts';

export interface CallArguments extends GatewayArguments {
  json?: string;
  dryRun?: boolean;
}

async function objectIn(json = '{}'): Promise<JsonObject> {
  const text = json === '-' ? await readAll(process.stdin) : json;
  const value = await Promise.try(() => parseExact(text)).catch(() => undefined);
  if (isObject(value)) return value;
  throw new Error('--json must be a JSON object');
}

function textOf(block: JsonObject): string {
  const { text, uri, mimeType } = objectAt(block, 'resource') ?? block;
  if (typeof text === 'string') return text;
  return typeof uri === 'string' ? uri : `(${String(mimeType ?? block.type)}; -o json prints it)`;
}

function print({ content = [], structuredContent }: JsonObject): void {
  const blocks = [content].flat().filter(isObject).map(textOf);
  const text = blocks.length > 0 ? blocks.join('\n') : JSON.stringify(structuredContent ?? {}, null, 2);
  // A file that is sent to a pipe stays as it is.
  console.log(
    process.stdout.isTTY
      ? text
          .split(/\r?\n/)
          .map((line) => line.split('\t').map(visible).join('\t'))
          .join('\n')
      : text,
  );
}

function printDryRun({ decision, rules, processors }: DryRun): void {
  const unasked = processors.map(
    (address) => `The processor ${address} was not asked, and may yet refuse or change it.`,
  );
  const verdict = decision === 'needs approval' ? 'need approval' : `be ${decision}`;
  console.log(
    visible(
      [`This call would ${verdict}.`, ...rules.map(({ by, message }) => `  ${by}: ${message}`), ...unasked].join('\n'),
    ),
  );
}

export async function callTool(name: string, pairs: string[], options: CallArguments): Promise<void> {
  const given = await objectIn(options.json);
  const result = await atGateway(options, async (link) => {
    const tool = (await toolsAt(link)).find((one) => one.name === name);
    const all = { ...given, ...argumentsIn(pairs, tool) };
    if (options.dryRun)
      return askConsole<JsonObject>(link, `/dry-runs/${encodeURIComponent(name)}`, { body: JSON.stringify(all) });
    return ask(link, 'tools/call', { name, arguments: all }, tool);
  });
  if (result.resultType === 'input_required') throw new Error(`${name} asks a question, which only an agent can show`);
  if (options.output === 'json') console.log(JSON.stringify(result, null, 2));
  else if (result.decision && options.dryRun) printDryRun(result as unknown as DryRun);
  else print(result);
  if (result.isError === true || (options.dryRun && result.decision === 'denied')) process.exitCode = 1;
}
