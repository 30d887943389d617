// Where the command keeps what has to outlive a run on this user's machine.
import { hash } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';

export const stateFolder = (): string => join(process.env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'cortex');

/** The folder of resources that `cortex init` writes, and `cortex dev` reads when it is given no other. */
export const configFolder = (): string => join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'cortex');

/** The folder of the workspaces' homes for one server. `origin` tells servers of the same name apart. */
export const homesFolder = (server: string, origin: string): string =>
  join(stateFolder(), 'homes', `${server}-${hash('sha256', origin).slice(0, 8)}`);

/** The image sets the variable, since it carries the default search model. */
export const modelsFolder = (): string => process.env.CORTEX_MODELS || join(stateFolder(), 'models');
