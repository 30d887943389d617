// Reads what the settings `proxy` and `caBundle` refer to: the proxy's login, and the certificates.
import { privateCertificates } from '../../net/certificates.ts';
import type { Outbound } from '../../net/outbound.ts';
import { problem, resolved, type Problem, type Resolved } from '../../routes/problem.ts';
import type { ReferenceReader } from '../cluster/references.ts';
import { CLUSTER_HOSTS } from '../render/outbound.ts';
import { fromBase64 } from '../render/secret.ts';
import type { Settings } from './settings.ts';

type Reader = Pick<ReferenceReader, 'readSecret' | 'readFiles'>;

/** The certificates travel in the route table, which has room for this much besides its routes. */
const MAX_CA_BYTES = 100_000;

function proxyUrl({ url, secretName: name }: NonNullable<Settings['proxy']>, reader: Reader): Resolved<string> {
  if (name === undefined) return resolved(url);
  const [username, password] = [
    reader.readSecret({ name, key: 'username' }),
    reader.readSecret({ name, key: 'password' }),
  ];
  if (!username.ok) return username;
  if (!password.ok) return password;
  const login = [username, password].map(({ value }) => encodeURIComponent(value.trim())).join(':');
  return resolved(url.replace('://', `://${login}@`));
}

function certificates(
  { configMapName: name, key }: NonNullable<Settings['caBundle']>,
  reader: Reader,
): Resolved<string> {
  const files = reader.readFiles({ kind: 'ConfigMap', name, keys: [key] });
  if (!files.ok) return files;
  const found = privateCertificates(fromBase64(files.value[0]?.[1] ?? ''));
  if (found !== undefined && found.length <= MAX_CA_BYTES) return resolved(found);
  const wanted = `certificates in PEM, with at most ${MAX_CA_BYTES} bytes that are not public roots`;
  return problem('SettingsInvalid', `key "${key}" of ConfigMap "${name}" must hold ${wanted}`);
}

export interface OutboundValues {
  /** The proxy's URL, with its login. */
  url?: Resolved<string>;
  ca?: Resolved<string>;
}

export const readOutbound = ({ proxy, caBundle }: Settings, reader: Reader): OutboundValues => ({
  url: proxy && proxyUrl(proxy, reader),
  ca: caBundle && certificates(caBundle, reader),
});

export const outboundFault = ({ url, ca }: OutboundValues): Problem | undefined =>
  [url, ca].find((value): value is Problem => value?.ok === false);

/** A proxy whose login is missing is used without one, so that no request goes round it. */
export function gatewayOutbound({ proxy }: Settings, { url, ca }: OutboundValues): Outbound | undefined {
  if (!proxy && !ca) return undefined;
  const address = url?.ok ? url.value : proxy?.url;
  const proxies = proxy && { http: address, https: address, noProxy: [...CLUSTER_HOSTS, ...proxy.noProxy] };
  return { proxies, ca: ca?.ok ? ca.value : undefined };
}
