// Converts a client's mcp.json to McpServers.
import { mcpServer } from '../../crds/mcp-server.ts';
import { API_VERSION, MAX_NAME_LENGTH } from '../../crds/resource.ts';
import { describeIssues } from '../../operator/install/settings.ts';
import type { Fault } from '../files/fault.ts';
import type { SourceFile } from '../files/sources.ts';
import { entriesOf } from './config.ts';
import { Keys } from './keys.ts';
import { specOf } from './spec.ts';

export interface Conversion {
  servers: object[];
  keys: Keys;
  /** All that was changed or left out. */
  notes: Fault[];
  /** Whether every entry became a server. */
  whole: boolean;
}

const cut = (name: string, length: number): string => name.slice(0, length).replace(/-$/, '');

const serverOf = (name: string, spec: object): object => ({
  apiVersion: API_VERSION,
  kind: 'McpServer',
  metadata: { name },
  spec,
});

function validName(given: string): string {
  const plain = given.normalize('NFKD').replaceAll(/\p{M}/gu, '').toLowerCase();
  const name = cut(plain.match(/[a-z0-9]+/g)?.join('-') ?? '', MAX_NAME_LENGTH);
  const isValid = (text: string): boolean => mcpServer.safeParse(serverOf(text, { command: ['any'] })).success;
  return [given, name].find(isValid) ?? cut(`server-${name}`, MAX_NAME_LENGTH);
}

/** Makes the names valid and unique. A name that was already valid stays with the first entry that has it. */
function namesFor(given: string[]): string[] {
  const taken = new Set(given.filter((name) => validName(name) === name));
  return given.map((original, at) => {
    const base = validName(original);
    if (base === original && given.indexOf(original) === at) return base;
    let name = base;
    for (let number = 2; taken.has(name); number++) {
      name = `${cut(base, MAX_NAME_LENGTH - `-${number}`.length)}-${number}`;
    }
    taken.add(name);
    return name;
  });
}

export function convert(source: SourceFile, secret: string): Conversion {
  const entries = entriesOf(source);
  const names = namesFor(entries.map(({ name }) => name));
  const [keys, notes]: [Keys, Fault[]] = [new Keys(secret), []];
  const servers = entries.flatMap(({ name: given, value, line }, at) => {
    const name = names[at] as string;
    const note = (message: string): void => void notes.push({ file: source.file, line, resource: given, message });
    try {
      const spec = specOf(value, { name, keys, note });
      // The round trip drops undefined fields, which a CEL rule would take as set.
      const server = JSON.parse(JSON.stringify(serverOf(name, spec))) as object;
      const { error } = mcpServer.safeParse(server);
      if (error) throw new Error(describeIssues(error));
      if (name !== given) note(`it is named ${name}`);
      return [server];
    } catch (error) {
      note(`not imported: ${(error as Error).message}`);
      return [];
    }
  });
  return { servers, keys, notes, whole: servers.length === entries.length };
}
