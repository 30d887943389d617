// Which of a server's resources a workspace may read. Only the server knows what a URI leads to, so an allow has to
// match the URI as it is written, and a deny holds for each way in which servers commonly read one.
import type { GlobFilter } from '../../crds/fields.ts';
import { afterPrefix, matchesGlob, mayOverlap } from './glob.ts';
import { PAGE_SCHEME, isPageUri } from './names.ts';

const MAX_URI_LENGTH = 8192;
const MAX_DECODINGS = 4;
const DOT_SEGMENT = /(^|[/:?#=;&,])\s*\.{1,2}\s*($|[/?#;&,])/;

/** Like most servers, and unlike `decodeURIComponent`, this reads on past an escape that is not valid. */
const unescaped = (text: string): string =>
  text.replaceAll(/(%[0-9a-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());

/** Undefined for a text that is too long, is escaped too many times over, or holds a control character. */
function decoded(text: string): string | undefined {
  for (let round = 0; round < MAX_DECODINGS && text.length <= MAX_URI_LENGTH; round++) {
    const next = unescaped(text).normalize('NFKC');
    if (next === text) return /\p{Cc}/u.test(text) ? undefined : text;
    text = next;
  }
  return undefined;
}

/** Gives one spelling to all URIs that a server or its file system might take to be the same. */
const folded = (text: string): string =>
  (decoded(text) ?? text)
    .toLowerCase()
    .replaceAll('+', ' ')
    .replaceAll(/[/\\]+/g, '/')
    .replace(/^file:\/localhost\//, 'file:/')
    .trim();

/** No filter passes a URI that cannot be decoded or has a dot segment, because nobody can tell where it leads. */
const isObscure = (uri: string): boolean => decoded(uri) === undefined || DOT_SEGMENT.test(folded(uri));

/** The URI as a server that parses it would see it. A server of files ignores the host. */
function parsed(uri: string): string[] {
  const url = URL.parse(uri);
  if (!url) return [];
  url.username = url.password = url.search = url.hash = '';
  return [url.protocol === 'file:' ? `file:${url.pathname}` : url.href];
}

function readingsOf(uri: string): string[] {
  const cut = [uri, ...parsed(uri)]
    .map(folded)
    .flatMap((text) => [text, ...[/#/, /[?#]/, /[;?#]/].flatMap((end) => text.split(end, 1))]);
  return [...new Set(cut.flatMap((text) => [text, text.endsWith('/') ? text.slice(0, -1) : `${text}/`]))];
}

/** An expression of a URI template, such as `{path}`, stands for anything. */
const globOf = (template: string): string => template.replaceAll(/\{[^{}]*\}/g, '*');

export const matchesTemplate = (template: string, uri: string): boolean =>
  uri.length <= MAX_URI_LENGTH && matchesGlob(globOf(template), uri);

/** The glob in the server's own spelling, when it is written as clients show the server's URIs. */
export function unprefixedGlob(glob: string, server: string): string | undefined {
  if (!isPageUri(glob)) return afterPrefix(glob, server, '+');
  const rest = afterPrefix(glob.slice(PAGE_SCHEME.length), server, '+');
  return rest === undefined ? undefined : PAGE_SCHEME + rest;
}

/** The part before the query has to match too, or `*.md` would pass `key.pem?.md`. */
function allows(glob: string, uri: string): boolean {
  if (!matchesGlob(glob, uri)) return false;
  const end = uri.search(/[?#]|%3f|%23/i);
  if (end < 0) return true;
  const stems = [glob, ...glob.matchAll(/[?#]|%3f|%23/gi).map(({ index }) => glob.slice(0, index))];
  return stems.some((stem) => matchesGlob(stem, uri.slice(0, end)));
}

export class UriFilter {
  /** Whether the filter restricts nothing, in which case a URI goes to the server however it is spelt. */
  readonly open: boolean;
  readonly #allow: string[];
  readonly #deny: string[];

  constructor(server: string, filters: GlobFilter[]) {
    this.#allow = filters.flatMap(({ allow = ['*'] }) => allow).map(globOf);
    this.#deny = filters
      .flatMap(({ deny = [] }) => deny)
      .flatMap((glob) => [glob, unprefixedGlob(glob, server) ?? []].flat())
      .map((glob) => folded(globOf(glob)));
    this.open = this.#allow.includes('*') && this.#deny.length === 0;
  }

  passes(uri: string): boolean {
    if (this.open) return true;
    return !isObscure(uri) && this.#allow.some((glob) => allows(glob, uri)) && !this.#denies(readingsOf(uri));
  }

  /** Whether a URI that needs no `allow` passes. */
  spares(uri: string): boolean {
    return !isObscure(uri) && !this.#denies(readingsOf(uri));
  }

  /** Whether some of the template's URIs may pass. Each URI is checked when it is read. */
  passesSome(template: string): boolean {
    const made = globOf(template);
    return this.#allow.some((glob) => mayOverlap(glob, made)) && !this.#denies([folded(made)]);
  }

  /** Whether all of the template's URIs pass. */
  passesAll(template: string): boolean {
    const made = globOf(template);
    // The template is also tried with its stars removed, because a `?` would match the star as a character.
    const covers = (glob: string): boolean => matchesGlob(glob, made) && matchesGlob(glob, made.replaceAll('*', ''));
    return this.#allow.some(covers) && !this.#deny.some((glob) => mayOverlap(glob, folded(made)));
  }

  #denies(readings: string[]): boolean {
    return this.#deny.some((glob) => readings.some((reading) => matchesGlob(glob, reading)));
  }
}

/** Whether a text that goes into a URI could lead out of the folder that it is put in. */
export const mayClimb = (text: string): boolean => decoded(text)?.includes('..') ?? true;
