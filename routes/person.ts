// Someone who has logged in at the install's OpenID provider.
import { hash } from 'node:crypto';

/** This shape is stored with logins, so later releases must read it. */
export interface Person {
  /** From `personId`. It names the person in keys and paths, and says nothing about who they are. */
  id: string;
  subject: string;
  /** In lower case, and only if the provider vouches for it. */
  email?: string;
  name?: string;
  groups: string[];
}

export const personId = (issuer: string, subject: string): string =>
  hash('sha256', JSON.stringify([issuer, subject])).slice(0, 32);

/** How logs and pages name the person. */
export const labelOf = ({ email, subject }: Person): string => email ?? subject;

/** A person as rules and processors see them. For a workspace's token all is empty, so that a rule need not ask first. */
export interface User {
  sub: string;
  email: string;
  name: string;
  groups: string[];
}

export const userOf = (person?: Person): User => ({
  sub: person?.subject ?? '',
  email: person?.email ?? '',
  name: person?.name ?? '',
  groups: person?.groups ?? [],
});
