// Kubernetes objects out of YAML or JSON text, read as kubectl reads them, each with the lines of its fields.
import { LineCounter, isMap, isNode, isScalar, isSeq, parseAllDocuments, stringify } from 'yaml';
import type { Document, Tags } from 'yaml';
import { isObject, type JsonObject } from '../../json/exact.ts';
import { adviceOnLine, fieldName, type Fault, type Path } from './fault.ts';
import type { SourceFile } from './sources.ts';
import { firstUnquoted } from '../../crds/unquoted.ts';

export interface Located {
  object: JsonObject;
  file: string;
  /** The line of this field or, if the field is absent, of its nearest parent. */
  lineOf(path: Path): number;
  /** Whether this field is text with no quotes, which a `#` ends. */
  endsAtComment(path: Path): boolean;
}

/** kubectl speaks YAML 1.1, where `yes` is true, but leaves dates and `1:30` as text. */
const customTags = (tags: Tags): Tags =>
  tags.filter((tag) => typeof tag === 'string' || (tag.format !== 'TIME' && !tag.tag.endsWith(':timestamp')));

/** Drops null fields, as the API server does. In podTemplate a null stays, because there it removes a field. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  const present = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(present.map(([key, field]) => [key, key === 'podTemplate' ? field : withoutNulls(field)]));
}

function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = isNode(node) ? (node.range?.[0] ?? 0) : 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
    const marker: unknown = isSeq(node) ? node.items[Number(step)] : pair?.key;
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
    node = pair ? pair.value : marker;
  }
  return offset;
}

function endsAtComment(document: Document, path: Path): boolean {
  const node = document.getIn(path, true);
  return isScalar(node) && node.type === 'PLAIN' && typeof node.comment === 'string';
}

function unquotedFault(document: Document, lineAt: (offset: number) => number): Omit<Fault, 'file'> | undefined {
  // The files of other programs, such as Compose, may lie in the same folder and have tags of their own.
  const found = document.has('kind') || document.has('metadata') ? firstUnquoted(document) : undefined;
  if (!found) return undefined;
  const [line, error] = [lineAt(found.offset), document.errors[0]];
  // What follows an error may have been misread because of it.
  if (error && lineAt(error.pos[0]) < line) return undefined;
  return { line, field: fieldName(found.path), message: found.message, suggestion: 'put the value in quotes' };
}

function objectsIn(value: unknown, base: Path): { object: JsonObject; base: Path }[] {
  if (Array.isArray(value) && value.some((item) => isObject(item) && 'apiVersion' in item)) {
    throw new Error('kubectl takes no bare list of objects; put --- between them, or make them the items of a List');
  }
  if (!isObject(value)) return [];
  if (!String(value.kind).endsWith('List') || !Array.isArray(value.items)) return [{ object: value, base }];
  return value.items.flatMap((item, at) => objectsIn(item, [...base, 'items', at]));
}

export function readDocuments({ file, text: saved }: SourceFile): { objects: Located[]; faults: Fault[] } {
  // YAML counts a lone CR as a line break, and the library does not.
  const text = saved.replaceAll(/\r(?!\n)/g, '\n');
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const [objects, faults]: [Located[], Fault[]] = [[], []];
  for (const document of parseAllDocuments(text, { version: '1.1', customTags, lineCounter, prettyErrors: false })) {
    const unquoted = unquotedFault(document, lineAt);
    if (unquoted) {
      faults.push({ file, ...unquoted });
      continue;
    }
    const [error] = document.errors;
    try {
      if (error) throw error;
      for (const { object, base } of objectsIn(withoutNulls(document.toJS({ maxAliasCount: 1000 })), [])) {
        objects.push({
          object,
          file,
          lineOf: (path) => lineAt(offsetOf(document, [...base, ...path])),
          endsAtComment: (path) => endsAtComment(document, [...base, ...path]),
        });
      }
    } catch (cause) {
      const message =
        cause instanceof RangeError ? 'an alias refers to a node that holds it' : (cause as Error).message;
      const line = lineAt(error?.pos[0] ?? document.range[0]);
      faults.push({ file, line, message, suggestion: adviceOnLine(text, line) });
    }
  }
  return { objects, faults };
}

/** Prints objects as YAML 1.1, the version that kubectl reads, so that a string such as "on" is quoted. */
export const yamlStream = (objects: object[]): string =>
  objects
    .map((object) => stringify(object, { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false }))
    .join('---\n');
