// Identifies the calling workspace: from a header beside the gateway's credential, or from a token that it signed.
import type { IncomingHttpHeaders } from 'node:http';
import { jwtVerify } from 'jose';
import { z } from 'zod';
import { bearerOf, refuseOtherSites, showsCredential, unauthorized, WORKSPACE_HEADER } from '../../core/access.ts';
import { workspaceIn } from '../../core/access.ts';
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
  return { workspace: workspaceIn(payload.sub), tools: grantedTools.parse(payload.tools) };
}

export async function identify(headers: IncomingHttpHeaders, auth: AuthOptions): Promise<Identity> {
  const { credential, localWorkspace } = auth;
  if (credential === undefined) refuseOtherSites(headers);
  else if (!showsCredential(headers, credential)) return signedIdentity(bearerOf(headers), credential);
  const named = headers[WORKSPACE_HEADER] ?? (credential === undefined ? localWorkspace : undefined);
  // On this path the gateway has already checked the grant.
  return { workspace: workspaceIn(named), tools: [...TOOLS] };
}

export function demand({ workspace, tools }: Identity, needed: Tool[]): void {
  const missing = needed.find((tool) => !tools.includes(tool));
  if (missing) throw new ApiError(403, `Workspace "${workspace}" is not granted the memory tool ${missing}`);
}
