// One server as a client's config has it.

export interface Entry {
  name: string;
  value: unknown;
  file: string;
  line?: number;
  /** The keys that lead to it in the file. */
  path: string[];
  /** The folder of the project that it belongs to. Absent for a server that the user has everywhere. */
  project?: string;
  /** Set where the config switches it off outside the entry. */
  isOff?: boolean;
  /** The tools that the client denies outside the entry. */
  denied?: string[];
  /** VS Code's `inputs`, which hold the defaults of `${input:…}`. */
  inputs?: unknown;
}
