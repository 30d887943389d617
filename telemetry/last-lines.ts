// The last lines that a server's programs have printed, for the console.

const KEPT = 100;

/** Where the adapter serves them to the gateway. */
export const OUTPUT_PATH = '/output';

export class LastLines {
  readonly lines: string[] = [];

  add(line: string): void {
    if (this.lines.push(line) > KEPT) this.lines.shift();
  }
}
