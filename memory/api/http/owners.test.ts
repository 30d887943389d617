import { expect } from 'vitest';
import { callerAt, CREDENTIAL, type TestApi } from '../../testing/api.ts';
import { test } from '../../testing/fixtures.ts';

const headers = { authorization: `Bearer ${CREDENTIAL}` };
const soon = () => new Date(Date.now() + 1).toISOString();

async function inherited(api: TestApi, name: string, query: { uid: string; createdBy: string; isNew?: string }) {
  return (await api.as().call(`owners/${name}/inheritance`, { query: { isNew: 'false', ...query } })).entries;
}

const record = (api: TestApi, name: string, uid: string) =>
  api.app.inject({ method: 'PUT', url: `/api/owners/${name}`, headers, body: { uid } });

test('a workspace inherits what is older than itself, until it is recorded as the owner', async ({ api }) => {
  const first = { uid: 'first', createdBy: new Date(Date.now() - 1).toISOString(), isNew: 'true' };
  await api.as('ada').note('x');
  expect(await inherited(api, 'ada', first)).toBe(0);
  const second = { uid: 'second', createdBy: soon() };
  expect(await inherited(api, 'ada', second)).toBe(1);
  await record(api, 'ada', 'second');
  expect(await inherited(api, 'ada', second)).toBe(0);
});

test('a workspace that had its entries before owners were recorded inherits nothing', async ({ api }) => {
  const id = await api.as('bob').note('x');
  await api.db.entries.updateOne({ _id: id }, { $set: { createdAt: '2020-01-01T00:00:00.000Z' } });
  const bob = { uid: 'second', createdBy: '2021-01-01T00:00:00.000Z' };
  expect(await inherited(api, 'bob', bob)).toBe(0);
  expect(await inherited(api, 'bob', { ...bob, isNew: 'true' })).toBe(1);
});

test("asking needs the operator's credential", async ({ api }) => {
  const asked = callerAt(api.url, 'ada', 'a guess').call('owners/ada/inheritance');
  await expect(asked).rejects.toMatchObject({ status: 401 });
});
