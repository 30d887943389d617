import { promises as dns } from 'node:dns';
import { expect, onTestFinished, test, vi } from 'vitest';
import { outboundAgent } from '../../../net/outbound.ts';
import { mock } from '../../../testing/servers/odd-servers.ts';
import { HIDDEN_HOST, startProxy } from '../../../testing/servers/proxy.ts';
import { addressChecks, addressFault } from './address-policy.ts';

const closed = { privateRanges: [], own: [] };
const everything = { privateRanges: ['0.0.0.0/0', '::/0'], own: ['10.1.2.3', 'fd12::3'] };

test.each(['8.8.8.8', '172.32.0.1', '2606:4700::1', '::ffff:8.8.8.8'])('%s is public', (address) => {
  expect(addressFault(address, closed)).toBeUndefined();
});

test.each(['10.0.0.1', '172.31.255.255', '192.168.1.1', '100.64.0.1', 'fd12::1', '::ffff:10.0.0.1', '64:ff9b::a00:1'])(
  '%s needs a private range that holds it',
  (address) => {
    expect(addressFault(address, closed)).toContain('privateRanges');
    expect(addressFault(address, { privateRanges: ['10.9.0.0/16'], own: [] })).toContain('privateRanges');
    expect(addressFault(address, everything)).toBeUndefined();
  },
);

test.each([
  '127.0.0.1',
  '0.0.0.0',
  '169.254.169.254',
  '::1',
  '::',
  'fe80::1',
  '::ffff:a9fe:a9fe',
  'fd00:ec2::254',
  '10.1.2.3',
  'fd12::3',
])('no range opens %s', (address) => {
  expect(addressFault(address, everything)).toMatch(/link-local|own address/);
});

test.each([
  ['https', '127.0.0.1', [], 'AddressRefused'],
  ['http', '127.0.0.1', [], 'AddressRefused'],
  ['https', '203.0.113.1', [`${HIDDEN_HOST}:443`], 405],
  ['http', '203.0.113.1', ['203.0.113.1:80'], 405],
  ['https', undefined, [`${HIDDEN_HOST}:443`], 405],
  ['http', undefined, [], 'ENOTFOUND'],
])('over %s, a name that resolves to %s has the proxy asked for %j', async (scheme, address, asked, outcome) => {
  using proxy = await startProxy(Number(new URL((await mock(() => false)).url).port));
  const lookup = vi.spyOn(dns, 'lookup');
  onTestFinished(() => lookup.mockRestore());
  if (address) lookup.mockResolvedValue([{ address, family: 4 }] as never);
  else lookup.mockRejectedValue(Object.assign(new Error('unknown'), { code: 'ENOTFOUND' }));
  const proxies = { http: proxy.urlWithLogin, https: proxy.urlWithLogin, noProxy: [] };
  const agent = outboundAgent(
    { proxies, ca: proxy.ca },
    addressChecks(() => closed),
  );
  const answer = await agent.request({ origin: `${scheme}://${HIDDEN_HOST}`, path: '/', method: 'GET' }).then(
    ({ statusCode }) => statusCode,
    (error) => error.reason ?? error.code,
  );
  expect([answer, proxy.asked]).toEqual([outcome, asked]);
});
