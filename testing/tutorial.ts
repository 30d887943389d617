// Follows docs/tutorial.md in an empty home folder, from the page's own code blocks.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { expect, onTestFinished } from 'vitest';
import { CORTEX, REPOSITORY } from './cortex.ts';
import { newHome } from './home.ts';
import { freePort } from './port.ts';

/** The reader leaves these running in the first terminal. */
const KEEPS_RUNNING = /cortex dev|port-forward/;

const codeBlocks = (markdown: string) => new MarkdownIt().parse(markdown, {}).filter(({ type }) => type === 'fence');

/** A YAML block that is to be saved has its path as a comment in its first line. */
export const pathOf = (block: string) => /^# (\S+\.yaml)\n/.exec(block)?.[1];

/** The output has to hold these lines in this order. `…` stands for any text. */
function patternOf(shown: string): RegExp {
  const words = (part: string) =>
    part
      .split(/ +/)
      .map((word) => RegExp.escape(word))
      .join(' +');
  const lines = shown.trimEnd().split('\n');
  return new RegExp(lines.map((line) => line.split('…').map(words).join('.*')).join('[^]*'));
}

/** `timeout` is the time that each block has to print what the page shows. */
export async function startTutorial({ timeout = 60_000 } = {}) {
  // Other tests run meanwhile, so the page's two local ports are replaced with free ones.
  const [dev, forwarded] = [await freePort(), await freePort()];
  const steps = readFileSync(join(REPOSITORY, 'docs/tutorial.md'), 'utf8')
    .replaceAll(/127\.0\.0\.1:8080|8090/g, (found) => (found === '8090' ? `${forwarded}` : `127.0.0.1:${dev}`))
    .replaceAll(/cortex (dev -f tools|connect --client claude)/g, `$& --port ${dev}`)
    .split(/^## \d+\. /m)
    .map(codeBlocks);
  const home = newHome({ 'bin/cortex': `#!/bin/sh\nexec '${process.execPath}' '${CORTEX}' "$@"\n` });
  chmodSync(join(home.path, 'bin/cortex'), 0o755);
  const { KUBECONFIG, PATH } = process.env;
  const env = { HOME: home.path, KUBECONFIG, PATH: `${home.path}/bin:${PATH}` };

  function start(script: string) {
    const shell = spawn('bash', ['-ec', script], { cwd: home.path, env, detached: true });
    let output = '';
    for (const stream of [shell.stdout, shell.stderr]) stream.on('data', (chunk) => (output += String(chunk)));
    const closed = once(shell, 'close');
    onTestFinished(async () => {
      if (shell.exitCode === null && shell.signalCode === null) process.kill(-shell.pid!);
      await closed;
    });
    return { output: () => output, ended: () => closed.then(() => output) };
  }

  /** A command is repeated until it prints what the page shows, since a saved file takes a moment to come into effect. */
  async function run(script: string, shown: string): Promise<string> {
    const read = KEEPS_RUNNING.test(script) ? start(script).output : () => start(script).ended();
    let output = '';
    await expect.poll(async () => (output = await read()), { timeout }).toMatch(patternOf(shown));
    return output;
  }

  function saveFiles(step: number) {
    for (const { content } of steps[step]!.filter(({ info }) => info === 'yaml')) home.write(pathOf(content)!, content);
  }

  /** Saves the step's files, runs its commands, and resolves to what the last of them printed. */
  async function follow(step: number): Promise<string> {
    saveFiles(step);
    const blocks = steps[step]!.filter(({ info }) => info !== 'yaml');
    expect(blocks.map(({ info }) => info).join()).toMatch(/^(sh,text,?)+$/);
    let output = '';
    for (let at = 0; at < blocks.length; at += 2) output = await run(blocks[at]!.content, blocks[at + 1]!.content);
    return output;
  }

  const agentEntry = () => JSON.parse(home.read('.claude.json')).mcpServers.cortex;
  return { home, saveFiles, follow, agentEntry };
}
