// Plays each server's script directly and through `cortex dev`, and fails on any difference. See docs/interop.md.
import { AGENTS } from './agents.ts';
import { CLIENTS } from './clients.ts';
import { compare } from './compare.ts';
import { HOME } from './places.ts';
import type { Player } from './play.ts';
import { along, start, type Route } from './routes.ts';
import type { Target } from './script.ts';
import { SERVERS, type Server } from './servers.ts';

const ROUTES: Route[] = ['/mcp', '/<server>/mcp'];
const words = process.argv.slice(2);
const PLAYERS: Player[] = [...CLIENTS, ...AGENTS];
const GROUPS: Record<string, Player[]> = { clients: CLIENTS, agents: AGENTS };

function picked<T extends { name: string }>(all: T[], names: string[]): T[] {
  const some = all.filter(({ name }) => names.includes(name));
  return some.length > 0 ? some : all;
}

async function check(server: Server, target: Target, player: Player): Promise<string[]> {
  const play = (route: Route) =>
    along(route, server.name, target, (to) => player.play(server, to, route)).catch((error: Error) => {
      throw new Error(`${route}: ${error.message}`);
    });
  const directs = [await play('direct')];
  const throughs = new Map<Route, unknown>();
  for (const route of ROUTES) throughs.set(route, await play(route));
  const found = () =>
    [...throughs].flatMap(([route, through]) => {
      const expected = directs.map((direct) => player.parts(player.expected(direct, through, server, route), server));
      return compare(expected, player.parts(through, server)).map((line) => `${route}: ${line}`);
    });
  // The second direct run comes last, so that a clock which moved between the others has moved for it too.
  if (found().length > 0) directs.push(await play('direct'));
  return found();
}

const known = [...SERVERS, ...PLAYERS].map(({ name }) => name).concat(Object.keys(GROUPS));
const unknown = words.find((word) => !known.includes(word));
if (unknown) throw new Error(`Nothing is named ${unknown}. Choose from: ${known.join(' ')}`);
if (!process.env.CORTEX_LOOPBACK_ONLY)
  throw new Error('The peers run only where scripts/loopback-only can fence them.');
// No peer may find the user's own keys or settings.
const { PATH } = process.env;
for (const name of Object.keys(process.env)) delete process.env[name];
Object.assign(process.env, { PATH, HOME, LANG: 'C.UTF-8' });

const players = picked(
  PLAYERS,
  words.flatMap((word) => GROUPS[word]?.map(({ name }) => name) ?? word),
);
const table = [['Server', ...players.map(({ name }) => name)]];
for (const server of picked(SERVERS, words)) {
  const takers = players.filter((player) => player.takes(server));
  if (takers.length === 0) continue;
  using started = await start(server);
  const verdicts = new Map<Player, string>();
  for (const player of takers) {
    const faults = await check(server, started.target, player).catch((error: Error) => [error.message]);
    const verdict = faults.length > 0 ? 'DIFFERS' : 'same';
    verdicts.set(player, verdict);
    console.log([`${server.name} ${player.name}: ${verdict}`, ...faults].join('\n  '));
    if (faults.length > 0) process.exitCode = 1;
  }
  table.push([server.name, ...players.map((player) => verdicts.get(player) ?? '')]);
}
if (table.length === 1) throw new Error('The agents are not played with those servers.');
console.log();
for (const row of table) console.log(`| ${row.map((cell, column) => cell.padEnd(column ? 8 : 12)).join(' | ')} |`);
