import type { Settings } from '../install/settings.ts';

/** All that rendering needs besides the resource. */
export interface Install {
  settings: Settings;
  /** The Cortex image. */
  image: string;
  /** The route table's key. */
  key: string;
}
