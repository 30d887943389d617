// Identifies the calling workspace and person: from a header beside the gateway's credential, or from a token that it signed.
import type { IncomingHttpHeaders } from 'node:http';
import { jwtVerify } from 'jose';
import { z } from 'zod';
import { bearerOf, refuseOtherSites, showsCredential, unauthorized, WORKSPACE_HEADER } from '../../core/access.ts';
import { holderIn, PERSON_HEADER } from '../../core/access.ts';
import { holderOf } from '../../core/holder.ts';
import { TOOLS, type Tool } from '../../core/grants.ts';
import { ApiError } from '../../core/api-error.ts';
import type { Identity } from '../../core/schemas.ts';

export interface AuthOptions {
  credential?: string;
  /** With no credential set, the workspace of a request that names none, as the dashboard's do on a laptop. */
  localWorkspace?: string;
}

const grantedTools = z.array(z.string()).catch([]);

async function signedIdentity(token: string, credential: string): Promise<Identity> {
  const checks = { algorithms: ['HS256'], audience: 'memory', requiredClaims: ['exp'], clockTolerance: 30 };
  const { payload } = await jwtVerify(token, Buffer.from(credential), checks).catch(() => {
    throw unauthorized();
  });
  return { ...holderIn({ workspace: payload.sub, person: payload.person }), tools: grantedTools.parse(payload.tools) };
}

export async function identify(headers: IncomingHttpHeaders, auth: AuthOptions): Promise<Identity> {
  const { credential, localWorkspace } = auth;
  if (credential === undefined) refuseOtherSites(headers);
  else if (!showsCredential(headers, credential)) return signedIdentity(bearerOf(headers), credential);
  const named = headers[WORKSPACE_HEADER] ?? (credential === undefined ? localWorkspace : undefined);
  const { workspace, person = headers[PERSON_HEADER] } = holderOf(String(named ?? ''));
  // On this path the gateway has already checked the grant.
  return { ...holderIn({ workspace, person }), tools: [...TOOLS] };
}

export function demand({ workspace, tools }: Identity, needed: Tool[]): void {
  const missing = needed.find((tool) => !tools.includes(tool));
  if (missing) throw new ApiError(403, `Workspace "${workspace}" is not granted the memory tool ${missing}`);
}
