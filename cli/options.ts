// Options that several commands share.
import { existsSync } from 'node:fs';
import { InvalidArgumentError, Option } from 'commander';
import { EVERY_ADDRESS } from '../net/addresses.ts';

/** Where `cortex dev` listens, and so where the other commands look for it. */
export const DEFAULT_PORT = 8080;

/** The Secret that imported servers read. */
export const DEFAULT_SECRET = 'cortex-keys';

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

export function httpUrl(text: string): string {
  if (/^https?:$/.test(URL.parse(text)?.protocol ?? '')) return text;
  throw new InvalidArgumentError('It must be an http or https URL.');
}

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const portOption = (fallback: number, flag = '--port', description = 'port to listen on'): Option =>
  new Option(`${flag} <port>`, description).argParser(wholeNumber(0, 65535)).default(fallback);

/** The same manifests must also run on a kernel that was started without IPv6, which refuses such a socket. */
function listenable(host: string): string {
  const lacksIpv6 = process.platform === 'linux' && !existsSync('/proc/net/if_inet6');
  return host === EVERY_ADDRESS && lacksIpv6 ? '0.0.0.0' : host;
}

export const hostOption = (): Option =>
  new Option('--host <address>', 'address to listen on; :: is every one').argParser(listenable).default('127.0.0.1');

export const filesOption = (): Option =>
  new Option('-f, --file <path>', 'a file, a folder, or - for standard input; repeatable').argParser(collect);

export const namespaceOption = (): Option =>
  new Option('-n, --namespace <name>', "the install's namespace (default: the pod's own, or cortex)");

export const originsOption = (): Option =>
  new Option('--allow-origin <origin>', 'let pages of this origin call; repeatable').argParser(collect);

export const outputOption = (): Option =>
  new Option('-o, --output <form>', 'the form of the output').choices(['text', 'json']).default('text');
