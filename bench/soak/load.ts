// Well-behaved clients, which check every answer.
import { readFileSync } from 'node:fs';
import { ErrorReply, connect, endpointOf, type Client, type Dialect } from '../rig/client.ts';
import { bearer } from '../rig/cortex.ts';
import { textOf } from '../rig/texts.ts';
import { below, oneOf, repeat } from './chance.ts';
import { count, fault } from './tally.ts';
import { LEDGER, STEADY, TROUBLED, WITH_STDIO, WORKSPACES, type World } from './world.ts';

const DIALECTS: Dialect[] = ['legacy', 'modern', 'sse', 'once'];
const PASSING = 'added and removed';
const CALLS_IN_A_SESSION = 200;
const LARGE = { kind: 'source', bytes: 1024 * 1024 } as const;
const LARGE_TEXT = textOf(LARGE.kind, LARGE.bytes);

let lastSerial = 0;
const answered = new Set<number>();
const lastRight = new Map<string, number>();
/** No trouble lasts this long. */
const RECOVERY_MS = 20_000;

/** The arguments of a call that its server records. */
export const recordable = (workspace: string): { text: string; workspace: string } => ({
  text: String(++lastSerial),
  workspace,
});

async function expectText(client: Client, name: string, args: object, expected: string): Promise<void> {
  const text = (await client.request('tools/call', { name, arguments: args })).content?.[0]?.text;
  if (text !== expected) throw new Error(`${name} answered "${text?.slice(0, 80)}", not "${expected.slice(0, 80)}"`);
}

/** A server with sessions answers with the workspace that first used this one, so a crossed session shows. */
async function ask(client: Client, server: string, workspace: string): Promise<void> {
  const draw = below(200);
  if (draw === 0) return expectText(client, `${server}_text`, LARGE, LARGE_TEXT);
  if (draw === 1) return expectText(client, `${server}_length`, { text: LARGE_TEXT }, String(LARGE_TEXT.length));
  if (draw === 2) return expectText(client, `${server}_echo`, { text: 'rm -rf /' }, 'Not that.');
  if (draw === 3) return expectText(client, `${server}_echo`, { text: 'localhost:1' }, 'host.docker.internal:1');
  if (draw === 4 && !(await client.request('tools/list', {})).tools?.length) throw new Error('no tools are listed');
  const args = recordable(workspace);
  await expectText(client, `${server}_record`, args, `${args.text} ${workspace}`);
  answered.add(Number(args.text));
}

async function session(
  { gateway, passing }: World,
  workspace: string,
  dialect: Dialect,
  over: AbortSignal,
): Promise<void> {
  const client = await connect(endpointOf(gateway.origin, dialect), dialect, bearer(workspace));
  const lasting = [...STEADY, ...TROUBLED].filter((name) => name !== 'stdio' || WITH_STDIO.includes(workspace));
  for (let calls = 0; calls < CALLS_IN_A_SESSION && !over.aborted; calls++) {
    const server = below(10) === 0 && passing.length > 0 ? oneOf(passing) : oneOf(lasting);
    const group = lasting.includes(server) ? server : PASSING;
    await ask(client, server, workspace).then(
      () => {
        count(`Answered rightly: ${group}`);
        lastRight.set(group, performance.now());
      },
      (error: unknown) => {
        if (error instanceof ErrorReply && error.code !== -32_603 && !STEADY.includes(server))
          count(`Failed with an error: ${group}`);
        else fault(`${dialect} client, ${group}: ${String(error)}`);
      },
    );
  }
  await client.close();
}

export function steadyLoad(world: World, over: AbortSignal): Promise<unknown> {
  return Promise.all(
    WORKSPACES.map((workspace) => repeat(over, 0, () => session(world, workspace, oneOf(DIALECTS), over))),
  );
}

export function checkRecovery(): void {
  for (const group of [...TROUBLED, PASSING]) {
    if (performance.now() - (lastRight.get(group) ?? -Infinity) > RECOVERY_MS) fault(`${group} did not recover`);
  }
}

export function checkLedger(): void {
  const runs = new Uint8Array(lastSerial + 1);
  for (const line of readFileSync(LEDGER, 'utf8').trim().split('\n')) {
    if (runs[Number(line)] === 1) fault(`call ${line} was run twice`);
    runs[Number(line)] = 1;
  }
  for (const serial of answered) if (runs[serial] !== 1) fault(`call ${serial} was answered, but never run`);
}
