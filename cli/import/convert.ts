// Converts the entries of clients' configs to McpServers.
import { basename } from 'node:path';
import { mcpServer } from '../../crds/mcp-server.ts';
import { API_VERSION, MAX_NAME_LENGTH } from '../../crds/resource.ts';
import { describeIssues } from '../../operator/install/settings.ts';
import { PROJECT_ANNOTATION } from '../dev/target.ts';
import type { Fault } from '../files/fault.ts';
import type { Entry } from './entry.ts';
import type { Keys } from './keys.ts';
import { defaultsName, specOf } from './spec.ts';

export interface Conversion {
  entry: Entry;
  name: string;
  /** The McpServer, and then any ConfigMap that it reads. Empty if the entry cannot be imported. */
  objects: object[];
  /** The keys of the Secret that it reads. */
  keys: string[];
  /** All that was changed or left out. */
  notes: Fault[];
  /** Why it runs only under `cortex dev`. */
  notInPod: Fault[];
}

const cut = (name: string, length: number): string => name.slice(0, length).replace(/-$/, '');

const serverOf = (name: string, spec: object, project?: string): object => ({
  apiVersion: API_VERSION,
  kind: 'McpServer',
  metadata: { name, annotations: project && { [PROJECT_ANNOTATION]: project } },
  spec,
});

function validName(given: string): string {
  const plain = given.normalize('NFKD').replaceAll(/\p{M}/gu, '').toLowerCase();
  const name = cut(plain.match(/[a-z0-9]+/g)?.join('-') ?? '', MAX_NAME_LENGTH);
  const isValid = (text: string): boolean => mcpServer.safeParse(serverOf(text, { command: ['any'] })).success;
  return [given, name].find(isValid) ?? cut(`server-${name}`, MAX_NAME_LENGTH);
}

/** Makes the names valid and unique. A name that was already valid stays with the first entry that has it. */
export function namesFor(entries: Entry[], used: string[] = []): string[] {
  const given = entries.map(({ name }) => name);
  const taken = new Set([...used, ...given.filter((name) => validName(name) === name)]);
  return entries.map(({ name: original, project }, at) => {
    const valid = validName(original);
    if (valid === original && given.indexOf(original) === at && !used.includes(original)) return valid;
    const base = project && taken.has(valid) ? validName(`${valid}-${basename(project)}`) : valid;
    let name = base;
    for (let number = 2; taken.has(name); number++) {
      name = `${cut(base, MAX_NAME_LENGTH - `-${number}`.length)}-${number}`;
    }
    taken.add(name);
    return name;
  });
}

export function convertEntry(entry: Entry, name: string, keys: Keys): Conversion {
  const conversion: Conversion = { entry, name, objects: [], keys: [], notes: [], notInPod: [] };
  const fault = (message: string): Fault => ({ file: entry.file, line: entry.line, resource: entry.name, message });
  const note = (message: string): void => void conversion.notes.push(fault(message));
  const notInPod = (why: string): void => void conversion.notInPod.push(fault(`not for a cluster as it is: ${why}`));
  try {
    const { spec, defaults: data } = specOf({ name, entry, keys, note, notInPod });
    // The round trip drops undefined fields, which a CEL rule would take as set.
    const server = JSON.parse(JSON.stringify(serverOf(name, spec, entry.project)), (field, value: { key: string }) => {
      if (field === 'secretKeyRef') conversion.keys.push(value.key);
      return value;
    }) as object;
    const { error } = mcpServer.safeParse(server);
    if (error) throw new Error(describeIssues(error));
    if (name !== entry.name) note(`it is named ${name}`);
    const defaults = data
      ? [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: defaultsName(name) }, data }]
      : [];
    return { ...conversion, objects: [server, ...defaults] };
  } catch (error) {
    return { ...conversion, keys: [], notInPod: [], notes: [fault(`not imported: ${(error as Error).message}`)] };
  }
}

export function convert(entries: Entry[], keys: Keys): Conversion[] {
  const names = namesFor(entries);
  return entries.map((entry, at) => convertEntry(entry, names[at] as string, keys));
}
