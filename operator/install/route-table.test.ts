import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { encodeTable, tableDigest } from '../../routes/table.ts';
import { TABLE_LIMITS, RouteTableBuilder, type TableEntry } from './route-table.ts';
import { settingsSchema } from './settings.ts';

const settings = settingsSchema.parse({});
const workspace = (name: string, tokenHash = name): TableEntry => ({
  workspace: { name, tokenHash, grants: [], toolSearch: false },
});
const noise = (seed: string, pieces: number) =>
  Array.from({ length: pieces }, (_, at) => hash('sha256', `${seed} ${at}`, 'base64')).join('');

function builderOf() {
  const reconsidered: string[] = [];
  const routes = new RouteTableBuilder('key', {
    onChange() {},
    onReconsider: (resource) => reconsidered.push(resource),
  });
  return { routes, reconsidered, publish: () => tableDigest(routes.build(settings)) };
}

test('an entry counts as present in every table since the entry last changed', () => {
  const { routes, publish } = builderOf();
  const empty = publish();
  routes.set('a', workspace('a'));
  expect(routes.isIn(empty, 'a')).toBe(false);
  const first = publish();
  routes.set('b', workspace('b'));
  const second = publish();
  expect([empty, first, second, 'unknown'].map((digest) => routes.isIn(digest, 'a'))).toEqual([
    false,
    true,
    true,
    false,
  ]);

  routes.set('a', undefined);
  const without = publish();
  expect([second, without].map((digest) => routes.isIn(digest, 'a'))).toEqual([false, true]);
});

test("the last leader's table holds the entries that have not changed since", () => {
  const [last, next] = [builderOf().routes, builderOf().routes];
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
    const { routes, publish } = builderOf();
    for (const name of order) routes.set(name, workspace(name));
    return publish();
  });
  expect(digests[0]).toBe(digests[1]);
});

test.for([10, 1500])(
  'a table full of entries of %i hashes fits a Secret, and refuses more until an entry is removed',
  (pieces) => {
    const { routes, reconsidered } = builderOf();
    const add = (name: string) => routes.set(name, workspace(name, noise(name, pieces)));
    let count = 0;
    while (!add(`w${count}`)) count++;
    expect(add(`w${count}`)).toMatchObject({
      reason: 'RouteTableFull',
      message: expect.stringContaining(`${TABLE_LIMITS.tableBytes}`),
    });
    expect(Buffer.byteLength(encodeTable(routes.build(settings)), 'base64')).toBeLessThan(1_000_000);

    for (const name of ['w0', 'w1']) routes.set(name, undefined);
    expect(reconsidered).toContain(`w${count}`);
    expect(add(`w${count}`)).toBeUndefined();
  },
);
