// The settings in force. An invalid ConfigMap is ignored, because falling back to the defaults would move every route.
import type { Problem, Resolved } from '../../routes/problem.ts';
import type { EgressAddresses } from './egress.ts';
import { parseSettings, settingsSchema, type Settings } from './settings.ts';

export interface Images {
  /** The image given on the command line, which wins over the setting. */
  given?: string;
  /** The image that the operator runs from. */
  own: string;
}

export class Configuration {
  settings: Settings = settingsSchema.parse({});
  /** The ConfigMap's data that `settings` came from. */
  data: Record<string, string> = {};
  /** What is wrong with the ConfigMap as it is now. */
  fault?: Problem;
  readonly #images: Images;
  readonly #key: string;
  readonly #egress: () => Install['egress'];

  constructor(images: Images, key: string, egress: () => Install['egress']) {
    this.#images = images;
    this.#key = key;
    this.#egress = egress;
  }

  get install(): Install {
    const image = this.#images.given ?? this.settings.image ?? this.#images.own;
    return { settings: this.settings, image, key: this.#key, egress: this.#egress() };
  }

  update(data: Record<string, string> = {}): void {
    const parsed = parseSettings(data);
    this.fault = parsed.ok ? undefined : parsed;
    if (parsed.ok) [this.settings, this.data] = [parsed.value, data];
  }
}

/** What rendering needs to know of the install. */
export interface Install {
  settings: Settings;
  /** The Cortex image. */
  image: string;
  /** The route table's key. */
  key: string;
  egress: Resolved<EgressAddresses>;
}
