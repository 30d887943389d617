import { expect, test } from 'vitest';
import { addressFault } from './address-policy.ts';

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
