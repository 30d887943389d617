// Tells a credential from a plain setting, by its name and by its form. In doubt, a value counts as a credential.
import { redactText } from '../../guardrails-sidecar/redaction/redact.ts';

const CREDENTIAL_WORD =
  /(keys?|token|secrets?|passw(or)?d|(?<!by)pass|passphrase|credentials?|authorization|cookies?|mnemonic)(_|\d*$)|(^|_)(pat|pwd|pin|auth|bearer|jwt|dsn|session|headers|webhook(_url)?|connection_?string)$/;
/** Such a name only speaks of a credential, or of another kind of key or token. */
const ABOUT_ONE =
  /(?<!webhook)_(ur[il]|endpoint|file|path|dir|name|type|mode|header|prefix|limit|ttl|expiry)$|(^|_)(max|project|space|sort|partition)_(key|token)$/;

const isPath = (value: string): boolean => /^(~|\.\.?|[A-Za-z]:)?[/\\][^+=:@]*$/.test(value);

export function namesCredential(name: string): boolean {
  const words = name.toLowerCase().replaceAll(/[-.\s]/g, '_');
  return CREDENTIAL_WORD.test(words) && !ABOUT_ONE.test(words);
}

/** A long run of letters and digits is no word. The hash of a commit or an image, and an account's address, are public. */
function isOpaque(value: string): boolean {
  const runs = value.replaceAll(/(?<=[@#:])[0-9a-f]{40,}\b|\b0x\p{AHex}{40}\b/gu, '').match(/[A-Za-z0-9]{20,}/g) ?? [];
  return runs.some((run) => /\d/.test(run) && /[A-Za-z]/.test(run));
}

const LOGIN = /:\/\/[^/\s:]*:(?!\d+(\/|$))[^\s$]\S*@|^\w+\/[^\s@$]+@[-\w.]+:\d+/;
const SCHEME = /\bBearer +[^\s$]|\bBasic +[\w+/]{8}/;
/** A query's parameter, a header, a member of JSON that may be escaped, or an option in a script. */
const NAMED_VALUE =
  /(?<![-\w])([-\w]{1,64})\\?["']?(?:=|: *)\\?["']?(?!Bearer|Basic)[^&;\s"'$\\/]|--([-\w]{1,64}) +[^-\s$]/g;

/** A `$` stands where the text has a variable, which is no credential of the config's own. */
export const hasCredentialInside = (text: string): boolean =>
  LOGIN.test(text) ||
  SCHEME.test(text) ||
  text.matchAll(NAMED_VALUE).some(([, name, option = '']) => namesCredential(name ?? option)) ||
  (!isPath(text) && isOpaque(text));

export function isCredential(name: string, value: string): boolean {
  if (/^(|true|false|none|auto|oauth2?|basic|bearer)$/i.test(value)) return false;
  // A key in base64 can start with a slash too, but has no dot.
  if (isPath(value) && value.includes('.')) return false;
  return namesCredential(name) || hasCredentialInside(value) || redactText(value) !== value;
}
