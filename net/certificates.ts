// Bundles of trusted certificates, and how programs are told of one.
import { X509Certificate } from 'node:crypto';
import { getCACertificates } from 'node:tls';

/** Each names a file of trusted certificates. The first serves OpenSSL, Go and uv. All but Node's replace the roots. */
export const CA_VARIABLES = [
  'SSL_CERT_FILE',
  'NODE_EXTRA_CA_CERTS',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'AWS_CA_BUNDLE',
];

const bodyOf = (pem: string): string => pem.replaceAll(/\s/g, '');

/** The certificates of a bundle that are not public roots. Anything else in it, such as a key, is left out. */
export function privateCertificates(bundle: string): string | undefined {
  const blocks = bundle.match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g);
  const known = new Set(getCACertificates('bundled').map(bodyOf));
  try {
    return blocks
      ?.filter((block) => !known.has(bodyOf(block)))
      .map((block) => new X509Certificate(block).toString())
      .join('');
  } catch {
    return undefined;
  }
}

export const withPublicRoots = (certificates: string): string =>
  [...getCACertificates('bundled'), certificates].join('\n');
