// Declares `cortex login` and `cortex logout`.
import { Command } from 'commander';
import { httpUrl } from '../options.ts';
import type { LoginArguments } from '../upstream-login.ts';

const atGateway = (name: string): Command =>
  new Command(name)
    .argument('<server>')
    .option('--url <url>', 'the gateway, which must be running', httpUrl, 'http://127.0.0.1:8080')
    .addHelpText('after', "\nWhere the gateway has workspaces, put a workspace's token in CORTEX_TOKEN.");

export const login = atGateway('login')
  .description('log in to a server that wants OAuth, in your browser')
  .option('--no-browser', 'only print the link')
  .action(async (server: string, options: LoginArguments) =>
    (await import('../upstream-login.ts')).logIn(server, options),
  );

export const logout = atGateway('logout')
  .description('forget your login to a server')
  .action(async (server: string, options: LoginArguments) =>
    (await import('../upstream-login.ts')).logOut(server, options),
  );
