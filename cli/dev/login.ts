// The flags of `cortex dev` that stand for the settings `oidc` and `publicUrl`.
import { oidcRoute } from '../../operator/install/login.ts';
import { describeIssues, settingsSchema } from '../../operator/install/settings.ts';
import type { OidcRoute } from '../../routes/table.ts';

export interface LoginArguments {
  publicUrl?: string;
  oidcIssuer?: string;
  oidcClientId?: string;
  oidcScope?: string[];
  oidcAudience?: string[];
  oidcClaim?: string[];
  oidcAdminGroup?: string[];
  oidcTrustEmail?: boolean;
  oidcClientDocuments?: boolean;
}

/** Checks the flags at once. The result takes the origin that the gateway listens at, which is known only later. */
export function devLogin(flags: LoginArguments): (listening: string) => { origin: string; oidc?: OidcRoute } {
  const pairs = flags.oidcClaim?.map((pair) => pair.split(/=(.*)/s, 2) as [string, string?]);
  const given = {
    issuer: flags.oidcIssuer,
    clientId: flags.oidcClientId,
    scopes: flags.oidcScope,
    audiences: flags.oidcAudience,
    claims: pairs && Object.fromEntries(pairs.map(([what, name = '']) => [what, name])),
    adminGroups: flags.oidcAdminGroup,
    trustEmail: flags.oidcTrustEmail,
    clientDocuments: flags.oidcClientDocuments === false ? false : undefined,
  };
  const wanted = Object.values(given).some((value) => value !== undefined);
  const parsed = settingsSchema.safeParse({ publicUrl: flags.publicUrl, oidc: wanted ? given : undefined });
  if (!parsed.success) throw new Error(`the flags for logging in are not valid: ${describeIssues(parsed.error)}`);
  const { publicUrl, oidc } = parsed.data;
  const secret = process.env.CORTEX_OIDC_CLIENT_SECRET || undefined;
  // Servers are child processes, and must not inherit the secret.
  delete process.env.CORTEX_OIDC_CLIENT_SECRET;
  return (listening) => {
    const { origin } = new URL(publicUrl ?? listening);
    return { origin, oidc: oidc && oidcRoute(oidc, origin, secret) };
  };
}
