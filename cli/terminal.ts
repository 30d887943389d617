// Prints servers' text on a terminal.

/** Escapes control codes and invisible letters, behind which a server under review could hide words. */
export const visible = (text: string): string =>
  text.replace(/(?!\n)[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu, (letter) =>
    letter.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  );

export function columns(rows: string[][]): string[] {
  const width = (at: number): number => Math.max(...rows.map((row) => row[at]?.length ?? 0));
  const padded = rows.map((row) => row.map((cell, at) => cell.padEnd(width(at))));
  return padded.map((row) => row.join('   ').trimEnd());
}

/** The margin keeps a server or an agent from passing its own words off as this command's. */
export const quotedLines = (text: string): string[] => text.split('\n').map((line) => `| ${line}`);
