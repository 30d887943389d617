// What a client has switched off outside a server's own entry: elsewhere in its config, or in its other files.
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { isObject } from '../../json/exact.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { ConfigFile } from '../clients/config-file.ts';
import { configFileOf } from '../clients/entry.ts';
import type { Entry } from './entry.ts';

const lists = (list: unknown, name: string): boolean => [list].flat(2).includes(name);

function withSwitches(entry: Entry, isOff: boolean, denied: string[]): Entry {
  return { ...entry, isOff: entry.isOff || isOff, denied: [...(entry.denied ?? []), ...denied] };
}

/** opencode switches tools off by globs on `<server>_<tool>`. */
function deniedByOpencode(root: unknown, name: string): string[] {
  const globs = Object.entries(objectAt(root, 'tools') ?? {}).flatMap(([glob, isOn]) => (isOn === false ? glob : []));
  const coversAll = (glob: string): boolean => glob.endsWith('*') && `${name}_`.startsWith(glob.slice(0, -1));
  return globs.flatMap((glob) =>
    coversAll(glob) ? '*' : glob.startsWith(`${name}_`) ? glob.slice(name.length + 1) : [],
  );
}

/** Claude lists the servers that are off for each project, and Gemini those that are off or on. */
export function withRulesIn(root: unknown, entry: Entry): Entry {
  const { name, project } = entry;
  const projects = Object.entries(objectAt(root, 'projects') ?? {});
  const offIn = projects.flatMap(([folder, one]) =>
    isObject(one) && lists(one.disabledMcpServers, name) ? folder : [],
  );
  if (!project && offIn[0])
    return { ...entry, value: new Error(`it is switched off in ${offIn[0]} alone, which a resource cannot say`) };
  const { excluded, allowed } = objectAt(root, 'mcp') ?? {};
  const isExcluded =
    lists([excluded, isObject(root) && root.excludeMCPServers], name) ||
    (Array.isArray(allowed) && !lists(allowed, name));
  return withSwitches(entry, isExcluded || lists(offIn, project ?? ''), deniedByOpencode(root, name));
}

function withClaudeSettings(entry: Entry): Entry {
  const { name, project, file } = entry;
  const folder = process.env.CLAUDE_CONFIG_DIR ?? join(homedir(), '.claude');
  const own = project ? ['settings.json', 'settings.local.json'].map((one) => join(project, '.claude', one)) : [];
  const settings = [join(folder, 'settings.json'), ...own].map((one) => new ConfigFile(one));
  const [rules, prefix] = [
    settings.flatMap((one) => one.valueAt(['permissions', 'deny'])).map(String),
    `mcp__${name}__`,
  ];
  const denied = rules.flatMap((rule) => (`${rule}__`.startsWith(prefix) ? rule.slice(prefix.length) || '*' : []));
  const ofProject = objectAt(new ConfigFile(configFileOf('claude')).valueAt(['projects']), project ?? '');
  const off = [ofProject?.disabledMcpjsonServers, ...settings.map((one) => one.valueAt(['disabledMcpjsonServers']))];
  return withSwitches(entry, file.endsWith('.mcp.json') && lists(off, name), denied);
}

export function withRulesBeside(entry: Entry): Entry {
  if (/\.(claude|mcp)\.json$/.test(entry.file)) return withClaudeSettings(entry);
  if (!entry.file.endsWith('.gemini/settings.json')) return entry;
  const enablement = new ConfigFile(join(dirname(configFileOf('gemini')), 'mcp-server-enablement.json'));
  return withSwitches(entry, enablement.valueAt([entry.name.toLowerCase(), 'enabled']) === false, []);
}
