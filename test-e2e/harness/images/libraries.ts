import { output } from '../command.ts';

/** The paths of the shared libraries that programs load, the loader included. */
export const librariesOf = async (...programs: string[]): Promise<string[]> =>
  (await output('ldd', programs)).match(/\/\S+(?= \(0x)/g) ?? [];
