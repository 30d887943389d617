// Converts one HTTP header of a config's entry. A credential becomes a key of the Secret.
import { mcpServer } from '../../crds/mcp-server.ts';
import { isCredential } from './credentials.ts';
import type { Note } from './dialects.ts';
import type { Entry } from './entry.ts';
import type { Keys, Source } from './keys.ts';
import { piecesOf, plainText } from './variables.ts';

interface HeaderContext {
  name: string;
  entry: Entry;
  keys: Keys;
  note: Note;
}

/** A spec's header has no default, so one with a default follows its variable only if that is set now. */
function sourceOf(name: string, value: string, entry: Entry): Source & { isPlain?: boolean } {
  const [first = { text: '' }, ...more] = piecesOf(value, entry);
  if (more.length > 0) return { value: plainText(value, entry, `header ${name}`) };
  if ('text' in first) return { value: first.text, isPlain: !first.isSecret };
  if (first.fallback === undefined || process.env[first.name]) return { variable: first.name };
  return { value: first.fallback, isPlain: true };
}

function whyLeftOut(name: string, value: string | undefined): string | undefined {
  const issue = mcpServer.shape.spec.shape.headers.safeParse([{ name, value: '' }]).error?.issues[0];
  return value === '' ? 'it has no value, or its variable is not set' : issue?.message;
}

export function headerOf(name: string, given: string, { name: server, entry, keys, note }: HeaderContext): object[] {
  const [prefix] = /^(Bearer|Basic|Token) /i.exec(given) ?? [];
  const source = sourceOf(name, given.slice(prefix?.length), entry);
  const text = 'value' in source ? source.value : undefined;
  const why = whyLeftOut(name, text);
  if (why) {
    note(`header ${name} is left out: ${why}`);
    return [];
  }
  if (text && source.isPlain && !prefix && !isCredential(name, text)) return [{ name, value: text }];
  const use = `${server}: headers.${name}${prefix ? `, after "${prefix}"` : ''}`;
  return [{ name, prefix, valueFrom: keys.refer(source, { wanted: `${server}_${name}`.toUpperCase(), use }) }];
}
