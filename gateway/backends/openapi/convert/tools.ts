// Turns an OpenAPI description into tools, one for each operation.
import type { JsonObject } from '../../../../json/exact.ts';
import { LIMITS, mebibytes } from '../../../../mcp/protocol/limits.ts';
import { quoted } from '../../../../mcp/protocol/errors.ts';
import { BODY, isJson, type Api, type Operation } from '../operation.ts';
import { bodyOf } from './body.ts';
import { entriesOf, listOf, readDocument, resolve, textOf } from './document.ts';
import { parametersOf, type Preset } from './parameters.ts';
import { Schemas } from './schemas.ts';

const READS = { readOnlyHint: true };
const REPLACES = { readOnlyHint: false, destructiveHint: true, idempotentHint: true };
/** A POST may do anything, so it has the protocol's cautious defaults. TRACE is missing, since it echoes credentials. */
const WRITES = { readOnlyHint: false, destructiveHint: true, idempotentHint: false };
const ANNOTATIONS = new Map(
  Object.entries({
    GET: READS,
    HEAD: READS,
    OPTIONS: READS,
    PUT: REPLACES,
    DELETE: REPLACES,
    POST: WRITES,
    PATCH: WRITES,
  }),
);

/** This leaves room in the list for its notes. */
const MAX_LIST_BYTES = LIMITS.listBytes - 1024 * 1024;

interface Described {
  method: string;
  path: string;
  /** Of the path, and then of the operation. */
  parameters: unknown[];
  given: JsonObject;
}

/** Clients take only these characters in a tool's name. */
const safeName = (text: string): string => text.replaceAll(/[^\w-]+/g, '_').replaceAll(/^_|_$/g, '');
const nameByPath = ({ method, path }: Described): string => safeName(`${method.toLowerCase()} ${path}`);
const nameById = (one: Described): string => safeName(textOf(one.given.operationId) ?? '') || nameByPath(one);

function acceptOf(document: JsonObject, { responses }: JsonObject): string {
  const types = entriesOf(responses)
    .filter(([status]) => status.startsWith('2'))
    .flatMap(([, response]) => {
      // A reply needs no schema here, so a reference that cannot be followed costs only this header.
      try {
        return entriesOf(resolve(document, response).content).map(([type]) => type);
      } catch {
        return [];
      }
    })
    .filter((type) => /^[ -~]+$/.test(type));
  return `${types.find(isJson) ?? types[0] ?? 'application/json'}, */*;q=0.5`;
}

function toolOf(
  document: JsonObject,
  { method, path, parameters: declared, given }: Described,
  schemas: Schemas,
  preset: Preset,
): [JsonObject, Operation] {
  if (!ANNOTATIONS.has(method)) throw new Error(`Cortex does not send ${method}`);
  if (!path.startsWith('/') || /\/(\.|%2e){1,2}([/?]|$)|\\/i.test(path))
    throw new Error(`its path ${quoted(path)} leaves the API's base`);
  const sent = bodyOf(document, given.requestBody);
  const parameters = parametersOf(document, path, declared, { preset, taken: sent ? [BODY] : [] });
  const inputs = parameters.map(({ parameter: { argument, required }, schema }) => ({ argument, required, schema }));
  if (sent) inputs.push({ argument: BODY, required: sent.body.required, schema: sent.schema });
  const inputSchema = schemas.inputSchema(
    inputs.map(({ argument, schema }) => [argument, schema]),
    inputs.filter(({ required }) => required).map(({ argument }) => argument),
  );
  // The method and the path stand in the text, so that a pin covers what the tool does.
  const texts = [
    given.deprecated === true ? 'Deprecated.' : undefined,
    textOf(given.summary),
    textOf(given.description),
    `${method} ${path}`,
  ];
  return [
    {
      description: [...new Set(texts.filter(Boolean))].join('\n\n'),
      inputSchema,
      annotations: ANNOTATIONS.get(method),
    },
    {
      method,
      path,
      parameters: parameters.map(({ parameter }) => parameter),
      body: sent?.body,
      accept: acceptOf(document, given),
    },
  ];
}

function operationsAt(document: JsonObject, path: string, item: unknown): Described[] {
  const { parameters, ...members } = resolve(document, item);
  return Object.entries(members)
    .filter(([key]) => ANNOTATIONS.has(key.toUpperCase()) || key === 'trace' || key === 'query')
    .map(([key, operation]) => {
      const given = resolve(document, operation);
      // A fragment only lets a description have two operations at one path.
      return {
        method: key.toUpperCase(),
        path: path.replace(/#.*/s, ''),
        parameters: [...listOf(parameters), ...listOf(given.parameters)],
        given,
      };
    });
}

const withDigits = (_key: string, value: unknown): unknown =>
  typeof value === 'bigint' ? JSON.rawJSON(String(value)) : value;

export function convert(bytes: Uint8Array, preset: Preset): Api {
  const document = readDocument(bytes);
  const [schemas, tools] = [new Schemas(document), [] as string[]];
  const api: Api = { tools: '', operations: new Map(), described: [], notes: [] };
  function orNote<T>(id: string, make: () => T[]): T[] {
    try {
      return make();
    } catch (error) {
      api.notes.push({ id, text: `was left out, because ${(error as Error).message}` });
      return [];
    }
  }
  const paths = entriesOf(document.paths).filter(([path]) => !path.startsWith('x-'));
  const described = paths.flatMap(([path, item]) => orNote(path, () => operationsAt(document, path, item)));
  const sharing = Map.groupBy(described, nameById);
  let size = 0;
  for (const one of described) {
    const name = sharing.get(nameById(one))?.length === 1 ? nameById(one) : nameByPath(one);
    api.described.push({ method: one.method, path: one.path });
    tools.push(
      ...orNote(name, () => {
        if (api.operations.has(name)) throw new Error(`${one.method} ${one.path} has the name of another operation`);
        if (size > MAX_LIST_BYTES)
          throw new Error(`the tools before it fill the limit of ${mebibytes(LIMITS.listBytes)}`);
        const [tool, operation] = toolOf(document, one, schemas, preset);
        const text = JSON.stringify({ name, ...tool }, withDigits);
        if ((size += Buffer.byteLength(text) + 1) > MAX_LIST_BYTES)
          throw new Error(`the list would pass the limit of ${mebibytes(LIMITS.listBytes)}`);
        api.operations.set(name, operation);
        return [text];
      }),
    );
  }
  if (tools.length === 0 && api.notes.length === 0) throw new Error('it describes no operation under "paths"');
  return { ...api, tools: `[${tools.join()}]` };
}
