// Gives git its identity and credentials, and clones the workspace's repository once.
import { execFile } from 'node:child_process';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { FOLDERS, GIT_CONFIG, SSH_PROXY_VARIABLE, type Bundle } from './bundle.ts';
import { replaceFile } from './disk.ts';

type Git = NonNullable<Bundle['git']>;

const CLONE_DEADLINE_MS = 30 * 60_000;

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

function secretFile(path: string, content: string | undefined): void {
  // ssh refuses a key with no final line break.
  if (content) replaceFile(path, `${content.trim()}\n`);
  else rmSync(path, { force: true });
}

function sshSettings({ sshKey, knownHosts }: Partial<Git>, runtime: string): string[] {
  const [key, hosts] = [join(runtime, 'ssh-key'), join(runtime, 'known-hosts')];
  secretFile(key, sshKey);
  secretFile(hosts, knownHosts);
  const trust = knownHosts ? `yes -o UserKnownHostsFile=${hosts}` : 'accept-new';
  const proxy = process.env[SSH_PROXY_VARIABLE];
  const options = [
    sshKey && `-i ${key} -o StrictHostKeyChecking=${trust}`,
    proxy && `-o ProxyCommand="${proxy}"`,
  ].filter(Boolean);
  return options.length > 0 ? ['[core]', `sshCommand = ${quoted(`ssh ${options.join(' ')}`)}`] : [];
}

function httpSettings({ url = '', username = 'x-access-token', password }: Partial<Git>, runtime: string): string[] {
  const [file, origin] = [join(runtime, 'git-credential'), URL.parse(url)?.origin ?? ''];
  const usable = password && origin.startsWith('http');
  secretFile(file, usable ? `username=${username.trim()}\npassword=${password.trim()}` : undefined);
  // git's `store` helper is avoided, because it erases a credential the first time that a server refuses it.
  return usable ? [`[credential ${quoted(origin)}]`, `helper = ${quoted(`!f() { cat ${file}; }; f`)}`] : [];
}

/** Writes git's system settings, so that the user's ~/.gitconfig is never touched and takes precedence. */
export function configureGit(git: Partial<Git>, runtime: string): void {
  const lines = [
    '[include]',
    'path = /etc/gitconfig',
    // A volume that is restored into another namespace may come back under another user id.
    '[safe]',
    `directory = ${FOLDERS.checkout}`,
    '[user]',
    ...(git.name ? [`name = ${quoted(git.name)}`] : []),
    ...(git.email ? [`email = ${quoted(git.email)}`] : []),
    ...sshSettings(git, runtime),
    ...httpSettings(git, runtime),
  ];
  replaceFile(join(runtime, GIT_CONFIG), `${lines.join('\n')}\n`);
}

function run(args: string[], runtime: string, input?: Buffer): Promise<Buffer> {
  const env = { ...process.env, GIT_CONFIG_SYSTEM: join(runtime, GIT_CONFIG), GIT_TERMINAL_PROMPT: '0' };
  const options = { env, encoding: 'buffer', maxBuffer: Infinity, timeout: CLONE_DEADLINE_MS } as const;
  return new Promise((resolve, reject) => {
    const child = execFile('git', args, options, (error, stdout, stderr) => {
      if (!error) resolve(stdout);
      else reject(new Error(error.code === 'ENOENT' ? 'the image has no git' : String(stderr).trim() || error.message));
    });
    child.stdin?.on('error', () => {}).end(input);
  });
}

/** Existing files stay, and show as changes. `.git` is moved in last, so that a crash leaves no partial clone. */
export async function cloneOnce({ url, ref }: Git, checkout: string, runtime: string): Promise<void> {
  if (existsSync(join(checkout, '.git'))) return;
  const staged = join(checkout, '.cortex-clone');
  const inClone = (args: string[], input?: Buffer): Promise<Buffer> =>
    run(['-C', checkout, `--git-dir=${staged}/.git`, '--work-tree=.', ...args], runtime, input);
  const commit = ref?.match(/^[0-9a-f]{40}$/)?.[0];
  rmSync(staged, { recursive: true, force: true });
  try {
    const branch = ref && !commit ? [`--branch=${ref}`] : [];
    await run(['clone', '--quiet', '--no-checkout', ...branch, '--', url, staged], runtime);
    if (commit) await inClone(['update-ref', '--no-deref', 'HEAD', commit]);
    await inClone(['reset', '--quiet']);
    await inClone(['checkout-index', '--index', '-z', '--stdin'], await inClone(['ls-files', '--deleted', '-z']));
    renameSync(join(staged, '.git'), join(checkout, '.git'));
  } finally {
    rmSync(staged, { recursive: true, force: true });
  }
}
