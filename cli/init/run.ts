// `cortex init`: shows each change, asks, and makes it.
import { mkdirSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { ConfigFile } from '../clients/config-file.ts';
import { yamlStream } from '../files/documents.ts';
import { formatFault } from '../files/fault.ts';
import { DEFAULT_SECRET } from '../options.ts';
import { readSavedKeys, savedKeysFile, writeSavedKeys } from '../saved-keys.ts';
import { configFolder } from '../state-folder.ts';
import { visible } from '../terminal.ts';
import { findConfigs } from './find.ts';
import { digestOf, readJournal, writeJournal, type Run } from './journal.ts';
import { fileOfServer, planInit, type Edit, type Plan } from './plan.ts';

export interface InitArguments {
  yes?: boolean;
  undo?: boolean;
  port: number;
}

const say = (...lines: string[]): void => console.log(visible(lines.join('\n')));
const indented = (text: string): string => text.trimEnd().replaceAll(/^/gm, '    ');

/** The end of the input counts as no, so that nothing changes where nobody could be asked. */
function questioner(yes: boolean): ((question: string) => Promise<boolean>) & Disposable {
  const input = yes ? undefined : createInterface({ input: process.stdin, terminal: false });
  const answers = input?.[Symbol.asyncIterator]();
  async function ask(question: string): Promise<boolean> {
    if (!answers) return true;
    process.stdout.write(`${question} [Y/n] `);
    const answer = await answers.next();
    if (answer.done) say('', 'There was no answer. With --yes, nothing is asked.');
    return !answer.done && /^(y|yes|)$/i.test(answer.value.trim());
  }
  return Object.assign(ask, { [Symbol.dispose]: () => input?.close() });
}

function keysToSave({ added, keys }: Plan): string[] {
  return [...new Set(added.flatMap((one) => one.keys))].filter((key) => keys.isKnown(key));
}

function showResources(plan: Plan): void {
  for (const { name, objects, notes } of plan.added)
    say(
      '',
      `New file ${fileOfServer(name)}:`,
      indented(yamlStream(objects)),
      ...notes.map((note) => `  ${formatFault(note)}`),
    );
  const keys = keysToSave(plan);
  if (keys.length > 0)
    say('', `These keys go into ${savedKeysFile()}, which only you can read:`, indented(keys.join('\n')));
}

function writeResources(plan: Plan, run: Run): void {
  const [keys, { values, variables }] = [keysToSave(plan), readSavedKeys()];
  run.keys = keys.filter((key) => (values[DEFAULT_SECRET]?.[key] ?? variables[DEFAULT_SECRET]?.[key]) === undefined);
  if (keys.length > 0) writeSavedKeys(plan.keys.withSaved(keys));
  mkdirSync(configFolder(), { recursive: true });
  for (const { name, objects } of plan.added) {
    const [file, text] = [fileOfServer(name), yamlStream(objects)];
    writeFileSync(file, text, { flag: 'wx' });
    run.resources.push({ file, digest: digestOf(text) });
  }
}

function showEdit({ config, moved, settings }: Edit): void {
  const added = settings
    .filter(([, value]) => value !== undefined)
    .map(([path, value]) => `+ ${path.join('.')}: ${JSON.stringify(value)}`);
  say(
    '',
    `Change to ${config.file}:`,
    indented([...added, ...moved.map(({ path }) => `- ${path.join('.')}`)].join('\n')),
  );
}

function makeEdit({ config: { file }, settings }: Edit, run: Run): void {
  const config = new ConfigFile(file);
  const backup = config.change(settings);
  run.configs.push({ file, backup, digest: digestOf(config.read()), paths: settings.map(([path]) => path) });
  if (backup) say(`  The backup is ${backup}.`);
}

async function carryOut(plan: Plan, run: Run, ask: (question: string) => Promise<boolean>): Promise<void> {
  if (plan.added.length > 0) {
    showResources(plan);
    if (!(await ask('\nWrite these?'))) return;
    writeResources(plan, run);
  }
  for (const edit of plan.edits) {
    showEdit(edit);
    if (await ask(`Point ${edit.config.client} at Cortex?`)) makeEdit(edit, run);
  }
}

export async function runInit({ yes = false, port }: InitArguments): Promise<void> {
  const configs = await findConfigs();
  if (configs.length === 0) say("No agent was found. cortex connect --client NAME prints any client's config.");
  for (const { file, client, entries, fault } of configs.filter((one) => one.client ?? one.fault ?? one.entries[0]))
    say(
      fault ??
        `Found ${client ?? "this project's config, which stays as it is"}: ${file} has ${entries.map(({ name }) => name).join(', ') || 'no server of its own'}.`,
    );
  const plan = await planInit(configs, port);
  if (plan.left.length > 0) say('', 'These stay where they are:', indented(plan.left.join('\n')));

  const run: Run = { resources: [], keys: [], configs: [] };
  const changed = (): boolean => run.resources.length + run.configs.length > 0;
  using ask = questioner(yes);
  // The journal is written however the process ends, Ctrl-C at a question included.
  process.on('exit', () => changed() && writeJournal([...readJournal(), run]));
  process.once('SIGINT', () => process.exit(130));
  await carryOut(plan, run, ask);
  if (!changed()) return say('', 'Nothing was changed.');
  say(
    '',
    'Done. Restart your agents: each starts Cortex when it needs it. Tools are now named SERVER_TOOL under the server',
    "cortex, so rewrite any of your agents' own rules that name a tool.",
    '',
    '  cortex dev          runs it in this terminal, with its log and the link to its console',
    '  cortex status       shows the servers',
    '  cortex init --undo  takes all this back',
  );
}
