import { expect, onTestFinished, test, vi } from 'vitest';
import { pass, useFakeTimers } from '../testing/timers.ts';
import { scriptedSession } from '../testing/transport.ts';
import { Catalogue } from './catalogue.ts';
import { CatalogueRefresher } from './refresher.ts';

useFakeTimers();

const listing = (...names) => ({ result: { tools: names.map((name) => ({ name })), prompts: [{ name: 'p' }] } });
const BROKEN = { error: { code: -32_603, message: 'broken' } };

/** A session that answers each request with what `server.answer` gives, and not at all if that is undefined. */
function serverWith(answer, owner?: string) {
  const onSend = ({ id, method }) => {
    const reply = id && server.answer(method);
    if (reply) server.say({ id, ...reply });
  };
  const server = { answer, ...scriptedSession({ owner, onSend }) };
  return server;
}

async function start() {
  const servers = { common: serverWith(() => listing('one')), own: undefined };
  const sessions = {
    direct: new Map(),
    commonSession: async () => servers.common.session,
    ownSession: () => servers.own?.session,
  };
  const [catalogue, onRead] = [new Catalogue(), vi.fn()];
  const refresher = new CatalogueRefresher(catalogue, sessions, { info() {}, warn() {} }, onRead);
  onTestFinished(() => refresher.pause());
  refresher.resume();
  await refresher.refreshAndWait();
  const names = (owner?: string, kind = 'tools') => [...catalogue.list(kind, owner).entries.keys()];
  return { servers, refresher, onRead, names };
}

test('changes that are announced during a reading share one more reading', async () => {
  const {
    servers: { common },
    refresher,
    names,
  } = await start();
  common.answer = () => undefined;
  common.sent.length = 0;
  refresher.refresh(undefined, ['tools']);
  await pass();
  common.answer = () => listing('newer');
  for (let changes = 0; changes < 5; changes++) refresher.refresh(undefined, ['tools']);
  common.say({ id: common.sent[0].id, ...listing('stale') });
  await pass(100);
  expect(names()).toEqual(['newer']);
  expect(common.sent).toHaveLength(2);
});

test('a list is not shared when an owner claimed the process while it was read', async () => {
  const { servers, refresher, names } = await start();
  const claimed = servers.common;
  claimed.answer = () => {
    claimed.connection.owner = 'a';
    servers.common = serverWith(() => listing('fresh'));
    return listing('private');
  };
  await refresher.refreshAndWait();
  expect(names()).toEqual(['fresh']);
});

test("an owner's own list is shown to that owner alone, and goes with its session", async () => {
  const { servers, refresher, names } = await start();
  servers.own = serverWith(() => listing('one', 'added'), 'a');
  refresher.refresh('a');
  await refresher.settled('a');
  expect([names('a'), names('b')]).toEqual([['one', 'added'], ['one']]);
  servers.own = undefined;
  refresher.refresh('a');
  await refresher.settled('a');
  expect(names('a')).toEqual(['one']);
});

test('lists are read again within a minute, or sooner if the server says so, but not while paused', async () => {
  const { servers, refresher, names } = await start();
  servers.common.answer = () => ({ result: { ...listing('two').result, ttlMs: 5000 } });
  await pass(60_000);
  expect(names()).toEqual(['two']);
  servers.common.answer = () => listing('three');
  await pass(5000);
  expect(names()).toEqual(['three']);
  servers.common.answer = () => listing('four');
  refresher.pause();
  await pass(120_000);
  expect(names()).toEqual(['three']);
});

test('the lists are kept through five minutes of outage, and return with the server', async () => {
  const { servers, refresher, onRead, names } = await start();
  servers.common.answer = () => BROKEN;
  await refresher.refreshAndWait();
  await pass(290_000);
  expect(onRead).toHaveBeenLastCalledWith(expect.objectContaining({ reason: 'BadReply' }));
  expect(names()).toEqual(['one']);
  await pass(30_000);
  expect(names()).toEqual([]);
  servers.common.answer = () => listing('back');
  await pass(15_000);
  expect(onRead).toHaveBeenLastCalledWith();
  expect(names()).toEqual(['back']);
});

test('a fault in another list keeps that list as it was, and takes no tools away', async () => {
  const { servers, refresher, names } = await start();
  servers.common.answer = (method) => (method === 'tools/list' ? listing('two') : BROKEN);
  await refresher.refreshAndWait();
  expect([names(), names(undefined, 'prompts')]).toEqual([['two'], ['p']]);
});

test('a process that has no call and does not list its tools is ended', async () => {
  const { servers, refresher } = await start();
  servers.common.answer = () => undefined;
  refresher.refresh();
  await pass(14_000);
  expect(servers.common.session.usable).toBe(true);
  await pass(1000);
  expect(servers.common.session.usable).toBe(false);
});
