import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { encodeTable, tableDigest } from '../../routes/table.ts';
import { LIMITS, Routing, type Route } from './route-table.ts';
import { settingsSchema } from './settings.ts';

const settings = settingsSchema.parse({});
const workspace = (name: string, tokenHash = name): Route => ({
  workspace: { name, tokenHash, grants: [], toolSearch: false },
});
const noise = (seed: string, pieces: number) =>
  Array.from({ length: pieces }, (_, at) => hash('sha256', `${seed} ${at}`, 'base64')).join('');

function routingOf() {
  const reconsidered: string[] = [];
  const routing = new Routing('key', { onChange() {}, onReconsider: (resource) => reconsidered.push(resource) });
  return { routing, reconsidered, publish: () => tableDigest(routing.build(settings)) };
}

test('a table holds an entry from the version that first had it as it is now', () => {
  const { routing, publish } = routingOf();
  const empty = publish();
  routing.set('a', workspace('a'));
  expect(routing.isIn(empty, 'a')).toBe(false);
  const first = publish();
  routing.set('b', workspace('b'));
  const second = publish();
  expect([empty, first, second, 'unknown'].map((digest) => routing.isIn(digest, 'a'))).toEqual([
    false,
    true,
    true,
    false,
  ]);

  routing.set('a', undefined);
  const without = publish();
  expect([second, without].map((digest) => routing.isIn(digest, 'a'))).toEqual([false, true]);
});

test("the last leader's table holds the entries that have not changed since", () => {
  const [last, next] = [routingOf().routing, routingOf().routing];
  for (const name of ['same', 'rotated']) last.set(`AgentWorkspace/${name}`, workspace(name));
  const table = last.build(settings);
  next.inherit(table);
  next.set('AgentWorkspace/same', workspace('same'));
  next.set('AgentWorkspace/rotated', workspace('rotated', 'new'));
  next.build(settings);
  expect(['same', 'rotated'].map((name) => next.isIn(tableDigest(table), `AgentWorkspace/${name}`))).toEqual([
    true,
    false,
  ]);
});

test('the table does not depend on the order of its entries', () => {
  const digests = ['ab', 'ba'].map((order) => {
    const { routing, publish } = routingOf();
    for (const name of order) routing.set(name, workspace(name));
    return publish();
  });
  expect(digests[0]).toBe(digests[1]);
});

test.for([10, 1500])(
  'filled with entries of %i hashes it fits a Secret, and the next is refused until one goes',
  (pieces) => {
    const { routing, reconsidered } = routingOf();
    const add = (name: string) => routing.set(name, workspace(name, noise(name, pieces)));
    let count = 0;
    while (!add(`w${count}`)) count++;
    expect(add(`w${count}`)).toMatchObject({
      reason: 'RouteTableFull',
      message: expect.stringContaining(`${LIMITS.tableBytes}`),
    });
    expect(Buffer.byteLength(encodeTable(routing.build(settings)), 'base64')).toBeLessThan(1_000_000);

    for (const name of ['w0', 'w1']) routing.set(name, undefined);
    expect(reconsidered).toContain(`w${count}`);
    expect(add(`w${count}`)).toBeUndefined();
  },
);
