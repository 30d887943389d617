// What rendering needs to know of the install.
import type { Settings } from '../install/settings.ts';

export interface Install {
  settings: Settings;
  /** The Cortex image. */
  image: string;
  /** The route table's key. */
  key: string;
}
