// The link at which a caller logs in to a server. It says whom it is for, and proves nothing about who opens it.
import { createHmac } from 'node:crypto';
import { hashToken } from '../../routes/credentials.ts';
import type { Connections } from './connections.ts';
import type { Hints } from './provider/discovery.ts';
import type { Account } from './records.ts';

export const CONNECT_PATH = '/oauth/connect';

export interface Link {
  server: string;
  /** A link with neither is for whoever opens it. */
  person?: string;
  workspace?: string;
  /** What the server demanded of one call, which a request without that call would not be told. */
  hints?: Hints;
}

type Signer = Pick<Connections, 'store' | 'origin'>;

/** Hints are signed, or an agent could write a link that asks for more scopes or names another provider. */
function proofOf({ store }: Signer, { server, person, workspace, hints }: Link): string | undefined {
  const [key, signed] = [
    store.derive('connect links'),
    [server, person, workspace, hints?.scope, hints?.resourceMetadata],
  ];
  return key && createHmac('sha256', key).update(JSON.stringify(signed)).digest('base64url').slice(0, 22);
}

export function linkFor(signer: Signer, server: string, { person, workspace }: Account, hints?: Hints): string {
  const whose = person ? { person: person.id } : { workspace };
  const [scope, metadata] = [hints?.scope, hints?.resourceMetadata];
  const proof = (scope ?? metadata) && proofOf(signer, { server, ...whose, hints });
  const query = Object.entries({ ...whose, scope, metadata, proof }).filter(([, value]) => value !== undefined);
  return `${signer.origin()}${CONNECT_PATH}/${server}?${new URLSearchParams(query as [string, string][]).toString()}`;
}

/** Undefined for a link whose hints Cortex did not write. */
export function readLink(signer: Signer, server: string, query: URLSearchParams): Link | undefined {
  const [person, workspace, scope, resourceMetadata, shown = ''] = [
    'person',
    'workspace',
    'scope',
    'metadata',
    'proof',
  ].map((name) => query.get(name) ?? undefined);
  if ((scope ?? resourceMetadata) === undefined) return { server, person, workspace };
  const link = { server, person, workspace, hints: { scope, resourceMetadata } };
  const proof = proofOf(signer, link);
  return proof !== undefined && hashToken(proof) === hashToken(shown) ? link : undefined;
}

export const isFor = ({ person, workspace }: Link, account: Account): boolean =>
  (person === undefined || person === account.person?.id) &&
  (workspace === undefined || workspace === account.workspace);
