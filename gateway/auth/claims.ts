// Reads a person from the claims of the provider's tokens, and says which workspaces admit them.
import { personId, type Person } from '../../routes/person.ts';
import type { OidcRoute, WorkspaceRoute } from '../../routes/table.ts';

export type Claims = Record<string, unknown>;

/** Dots lead into nested claims. They may also be part of a name, as in `https://example.com/groups`. */
export function claimAt(claims: unknown, name: string): unknown {
  if (typeof claims !== 'object' || claims === null) return undefined;
  if (Object.hasOwn(claims, name)) return (claims as Claims)[name];
  for (let dot = name.indexOf('.'); dot !== -1; dot = name.indexOf('.', dot + 1)) {
    const outer = name.slice(0, dot);
    const found = Object.hasOwn(claims, outer) ? claimAt((claims as Claims)[outer], name.slice(dot + 1)) : undefined;
    if (found !== undefined) return found;
  }
  return undefined;
}

function textAt(claims: Claims, name: string): string | undefined {
  const value = claimAt(claims, name);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

function emailIn(claims: Claims, { claims: names = {}, trustEmail }: OidcRoute): [string | undefined, boolean] {
  const email = textAt(claims, names.email ?? 'email');
  // The standard `email_verified` speaks of the standard `email` alone.
  const standard = email === claims.email ? claims.email_verified : undefined;
  const verified = names.emailVerified === undefined ? standard : claimAt(claims, names.emailVerified);
  // Cognito sends the flag as text.
  return [email?.toLowerCase(), verified == null ? trustEmail === true : verified === true || verified === 'true'];
}

export interface Claimed {
  person: Person;
  /** The claims have an address that the provider does not vouch for. */
  unverifiedEmail?: boolean;
}

/** Undefined when the claims name nobody. */
export function personIn(claims: Claims, settings: OidcRoute): Claimed | undefined {
  const { subject: subjectClaim = 'sub', name = 'name', groups = 'groups' } = settings.claims ?? {};
  const subject = textAt(claims, subjectClaim);
  if (subject === undefined) return undefined;
  const [email, verified] = emailIn(claims, settings);
  const person = {
    id: personId(settings.issuer, subject),
    subject,
    email: verified ? email : undefined,
    name: textAt(claims, name),
    groups: [claimAt(claims, groups)].flat().filter((group) => typeof group === 'string'),
  };
  return { person, unverifiedEmail: email !== undefined && !verified };
}

export function admits({ oidc }: WorkspaceRoute, { subject, email, groups }: Person): boolean {
  if (!oidc) return false;
  return (
    (oidc.sub?.includes(subject) ?? true) &&
    (oidc.email?.some((address) => address.toLowerCase() === email) ?? true) &&
    (oidc.groups?.some((group) => groups.includes(group)) ?? true)
  );
}
