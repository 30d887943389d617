export const quantile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.min(Math.floor(values.length * share), values.length - 1)] ?? NaN;

export function median(values: number[]): number {
  const [sorted, middle] = [values.toSorted((a, b) => a - b), (values.length - 1) / 2];
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

export const whole = (value: number): string => Math.round(value).toLocaleString('en');

/** As Markdown. The first column is text, and the others are figures. */
export function printTable(head: string[], rows: string[][]): void {
  const rule = head.map((_, at) => (at === 0 ? '---' : '--:'));
  console.log(['', ...[head, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`)].join('\n'));
}
