// Makes the pod match its bundle: at the start, and again whenever the kubelet brings a new one.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from '../telemetry/log.ts';
import { AGENTS } from './agents.ts';
import { BUNDLE_KEYS, MCP_URL, unpackBundle, type Bundle } from './bundle.ts';
import { withDefault, withGateway } from './client-config.ts';
import { readIfPresent, replaceFile } from './disk.ts';
import { Forwarder } from './forwarder.ts';
import { cloneOnce, configureGit } from './git.ts';
import { locate, placeFiles, type Folders } from './placement.ts';

export type PodFolders = Folders & { bundle: string; runtime: string };

const RETRY_MS = 30_000;

export class Syncer {
  readonly #folders: PodFolders;
  readonly #log: Logger;
  readonly #forwarder = new Forwarder();
  readonly #runs = new Map<string, { input?: Bundle; fault?: string; retryAt: number }>();
  #packed?: Buffer;
  #bundle: Bundle = { files: [], forwards: [] };
  #cloning = false;

  constructor(folders: PodFolders, log: Logger) {
    this.#folders = folders;
    this.#log = log;
  }

  /** Only a clone that fails is fatal: a command must not start on an empty checkout. */
  async start(): Promise<void> {
    const { git } = this.#read();
    await this.#clone(git).catch((error: Error) => {
      throw new Error(`${git?.url} cannot be cloned: ${error.message}`);
    });
    await this.refresh();
  }

  /** A step that fails is logged and tried again later, so that it never ends an agent. */
  async refresh(): Promise<void> {
    const bundle = this.#read();
    // Not awaited, since a clone can take minutes and a new token must not wait for it.
    if (!this.#cloning) void this.#step('git', bundle, () => this.#clone(bundle.git));
    await this.#step('ports', bundle, () => this.#forwarder.follow(bundle.forwards));
    await this.#step('files', bundle, () => placeFiles(bundle.files, this.#folders));
    if (!bundle.agent) return;
    const agent = AGENTS[bundle.agent];
    // The config is checked at every refresh, since an agent may write it back from memory with an old token or none.
    await this.#step(agent.config, undefined, () => {
      const token = readFileSync(join(this.#folders.bundle, BUNDLE_KEYS.token), 'utf8');
      this.#edit(agent.config, (text) => withGateway(text, agent, { url: MCP_URL, token }));
    });
    if (!agent.podDefault) return;
    const { file, path, value } = agent.podDefault;
    await this.#step(`${path.join('.')} in ${file}`, undefined, () =>
      this.#edit(file, (text) => withDefault(text, file, [path, value])),
    );
  }

  #edit(file: string, change: (text: string) => string): void {
    const path = locate(file, this.#folders);
    const text = readIfPresent(path)?.toString() ?? '';
    const edited = change(text);
    if (edited !== text) replaceFile(path, edited);
  }

  #read(): Bundle {
    const packed = readIfPresent(join(this.#folders.bundle, BUNDLE_KEYS.bundle));
    if (packed && !this.#packed?.equals(packed)) [this.#packed, this.#bundle] = [packed, unpackBundle(packed)];
    return this.#bundle;
  }

  async #clone(git: Bundle['git']): Promise<void> {
    const { checkout, runtime } = this.#folders;
    configureGit(git ?? {}, runtime);
    if (!git) return;
    this.#cloning = true;
    await cloneOnce(git, checkout, runtime).finally(() => (this.#cloning = false));
  }

  /** Runs a step when its input is new, or a while after it failed. With no input, it always runs. */
  async #step(name: string, input: Bundle | undefined, run: () => unknown): Promise<void> {
    const last = this.#runs.get(name);
    if (input && last?.input === input && performance.now() < last.retryAt) return;
    try {
      await run();
      this.#runs.set(name, { input, retryAt: Infinity });
    } catch (error) {
      const fault = (error as Error).message;
      this.#runs.set(name, { input, fault, retryAt: performance.now() + RETRY_MS });
      if (fault !== last?.fault) this.#log.warn(`${name} cannot be brought up to date, and is tried again: ${fault}`);
    }
  }
}
