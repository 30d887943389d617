// What happens when a claim runs out, which only a replica that has stalled or died brings about.
import { expect, test } from 'vitest';
import { temporaryFolder, temporaryStore } from '../../../store/testing/temporary.ts';
import { LOGINS } from '../records.ts';
import { refreshOnce } from './refresh.ts';
import { OAuthFailure } from '../provider/requests.ts';

const stale = { id: 'login', tokens: { access: 'a1', refresh: 'r1' } };
const RENEWED = { access: 'a2', refresh: 'r2' };

async function stalledRefresh() {
  const folder = temporaryFolder();
  const [one, other] = [await temporaryStore(folder), await temporaryStore(folder)];
  await one.put(LOGINS, 'key', stale);
  const [lost, spent, answer] = [[], Promise.withResolvers(), Promise.withResolvers()];
  const refresh = (store, spend) =>
    refreshOnce({ store, key: 'key', stale, spend, isFinal: () => true, lost: (reason) => lost.push(reason) });
  const stalled = refresh(one, () => (spent.resolve(), answer.promise));
  await spent.promise;
  return { other, lost, answer, stalled, refresh };
}

test("a replica that lost its claim never erases the winner's token", async () => {
  const { other, lost, answer, stalled, refresh } = await stalledRefresh();
  await other.update(LOGINS, 'key', (login) => ({ ...login, claim: { ...login.claim, until: 1 } }));
  await refresh(other, async () => RENEWED);
  answer.reject(new OAuthFailure('refused', 'invalid_grant'));
  expect((await stalled).tokens).toEqual(RENEWED);
  expect([(await other.read(LOGINS, 'key')).tokens, lost]).toEqual([RENEWED, []]);
});

test.each([
  ['a logout', undefined],
  ['a new login', { id: 'another', tokens: { access: 'b1', refresh: 'r1' } }],
])('a refresh that ends after %s does not undo it', async (_, present) => {
  const { other, answer, stalled } = await stalledRefresh();
  await other.update(LOGINS, 'key', () => present);
  answer.resolve(RENEWED);
  await stalled;
  expect(await other.read(LOGINS, 'key')).toEqual(present);
});
