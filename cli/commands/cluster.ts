// Declares `cortex doctor`, `revoke` and `workspace`, which act on the cluster of the current kubeconfig.
import { Command } from 'commander';
import type { ResetOptions } from '../cluster/reset.ts';
import type { Scope } from '../cluster/resources.ts';
import type { DoctorOptions } from '../doctor/run.ts';
import { namespaceOption, outputOption } from '../options.ts';
import type { RevokeOptions } from '../revoke.ts';

export const workspace = new Command('workspace').description("work in an agent's pod");
const actions = (): Promise<typeof import('../cluster/workspace.ts')> => import('../cluster/workspace.ts');

workspace
  .command('shell')
  .description('open a shell in it, or run a command there')
  .argument('<name>')
  .argument('[command...]', 'what to run, after --')
  .addOption(namespaceOption())
  .action(async (name: string, command: string[], scope: Scope) => (await actions()).shell(name, command, scope));

workspace
  .command('auth')
  .description("run its agent's login in this terminal")
  .argument('<name>')
  .addOption(namespaceOption())
  .action(async (name: string, scope: Scope) => (await actions()).auth(name, scope));

workspace
  .command('reset')
  .description('erase its memory and its volume: the home folder with its logins, and /workspace')
  .argument('<name>')
  .option('--yes', 'do not ask')
  .option('--keep-memory', 'erase only the volume')
  .addOption(namespaceOption())
  .action(async (name: string, options: ResetOptions) => (await import('../cluster/reset.ts')).reset(name, options));

export const doctor = new Command('doctor')
  .description('check a cluster before or after an install, and say what to change')
  .option('--image <image>', "an image with Node.js for the probe's pods (default: the operator's, or Node's own)")
  .option('--no-probe', 'only read: do not try NetworkPolicy with two short-lived pods')
  .addOption(namespaceOption())
  .addOption(outputOption())
  .action(async (options: DoctorOptions) => (await import('../doctor/run.ts')).runDoctor(options));

export const revoke = new Command('revoke')
  .description("end one person's calls, streams, logins and connections to servers, or list who is revoked")
  .argument('[person]', 'their email address or sub, as the audit line shows it')
  .option('--undo', 'let the person log in again')
  .option('--dev', 'act on cortex dev on this machine, not on the cluster')
  .addOption(namespaceOption())
  .action(async (person: string | undefined, options: RevokeOptions) =>
    (await import('../revoke.ts')).runRevoke(person, options),
  );
