// Decides what `cortex init` would write: a resource for each distinct server, and the change to each agent's config.
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { SERVER_NAME } from '../../workspace/agents.ts';
import type { Setting } from '../../workspace/client-config.ts';
import { ConfigFile } from '../clients/config-file.ts';
import { settingOf } from '../clients/entry.ts';
import { PROJECT_ANNOTATION } from '../dev/target.ts';
import { formatFault } from '../files/fault.ts';
import { resourcesIn } from '../files/read.ts';
import { readSources } from '../files/sources.ts';
import { convertEntry, namesFor, type Conversion } from '../import/convert.ts';
import type { Entry } from '../import/entry.ts';
import { Keys } from '../import/keys.ts';
import { DEFAULT_SECRET } from '../options.ts';
import { readSavedKeys } from '../saved-keys.ts';
import { configFolder } from '../state-folder.ts';
import type { Config } from './find.ts';

export interface Edit {
  config: Config;
  /** The entries that Cortex takes over, and that would otherwise be offered twice. */
  moved: Entry[];
  settings: Setting[];
}

export interface Plan {
  keys: Keys;
  added: Conversion[];
  /** The entries that stay where they are, and why. */
  left: string[];
  edits: Edit[];
}

export const fileOfServer = (name: string): string => join(configFolder(), `${name}.yaml`);

interface Known {
  metadata: { name: string; annotations?: Record<string, string> };
  spec: unknown;
}

async function present(): Promise<{ servers: Known[]; names: string[] }> {
  const reading = await readSources(existsSync(configFolder()) ? [configFolder()] : []);
  const { servers, faults } = resourcesIn(reading);
  if (faults.length > 0) throw new Error(`mend these first:\n${faults.map(formatFault).join('\n')}`);
  const files = reading.sources.map(({ file }) => basename(file, '.yaml'));
  return {
    servers: servers.map(({ object }) => object as unknown as Known),
    names: [...files, ...servers.map(({ resource }) => resource.metadata.name)],
  };
}

/** Agents often have the same server. It is converted under the known one's name, since the names of keys follow from that. */
function isAmong(known: Known[], entry: Entry, keys: Keys): boolean {
  return known.some(({ metadata, spec }) => {
    if (metadata.annotations?.[PROJECT_ANNOTATION] !== entry.project) return false;
    const [server] = convertEntry(entry, metadata.name, keys.trial()).objects as Known[];
    return isDeepStrictEqual(server?.spec, spec);
  });
}

/** A server must not leave its agent for a place where it cannot run. */
function whyLeft({ objects, notes, entry, keys: used }: Conversion, keys: Keys): string | undefined {
  if (objects.length === 0) return notes.map(formatFault).join('\n');
  const lacking = used.filter((key) => !keys.taken.get(key)?.isOptional && !keys.isKnown(key));
  const message = `not imported: export ${lacking.join(' and ')}, and run cortex init again`;
  return lacking.length > 0
    ? formatFault({ file: entry.file, line: entry.line, resource: entry.name, message })
    : undefined;
}

/** With a list of allowed servers, Gemini starts no other. */
function allowance({ client, file }: Config): Setting[] {
  const path = ['mcp', 'allowed'];
  const allowed = client === 'gemini' && new ConfigFile(file).valueAt(path);
  return Array.isArray(allowed) && !allowed.includes(SERVER_NAME)
    ? [[path, [...(allowed as unknown[]), SERVER_NAME]]]
    : [];
}

function editOf(config: Config, served: Set<Entry>, port: number): Edit[] {
  if (!config.client || config.fault) return [];
  const moved = config.entries.filter((entry) => served.has(entry));
  const own = settingOf(config.client, { port });
  const present = new ConfigFile(config.file).valueAt(own[0]);
  // An entry that the user has pointed elsewhere, such as at a cluster, stays, and so do the servers beside it.
  if (
    present !== undefined &&
    !/"stdio"(?!,"--url")|127\.0\.0\.1|localhost/.test(JSON.stringify(present).replace('"type":"stdio"', ''))
  )
    return [];
  const isSet = JSON.stringify(present) === JSON.stringify(own[1]);
  const settings = [
    ...(isSet ? [] : [own]),
    ...allowance(config),
    ...moved.map(({ path }): Setting => [path, undefined]),
  ];
  return settings.length > 0 ? [{ config, moved, settings }] : [];
}

export async function planInit(configs: Config[], port: number): Promise<Plan> {
  const [{ servers, names }, keys] = [await present(), new Keys(DEFAULT_SECRET, readSavedKeys())];
  const [added, left, served] = [[] as Conversion[], [] as string[], new Set<Entry>()];
  // The servers that the user has everywhere come first, and so get the plain names.
  const all = configs.flatMap(({ entries }) => entries).sort((a, b) => Number(!!a.project) - Number(!!b.project));
  for (const entry of all) {
    if (!isAmong(servers, entry, keys)) {
      const [name = ''] = namesFor([entry], names);
      const conversion = convertEntry(entry, name, keys);
      const why = whyLeft(conversion, keys);
      if (why) {
        left.push(why);
        continue;
      }
      added.push(conversion);
      names.push(name);
      servers.push(conversion.objects[0] as Known);
    }
    served.add(entry);
  }
  return { keys, added, left, edits: configs.flatMap((config) => editOf(config, served, port)) };
}
