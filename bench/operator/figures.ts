import { median, printTable, whole } from '../rig/figures.ts';

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export interface Comparison {
  what: string;
  measured: number[];
  baseline: number[];
  /** The greatest ratio of the medians that meets the target. */
  atMost?: number;
}

/** The two take turns, and take turns at going first, so that whatever else the machine does falls on both alike. */
export async function inTurns(
  rounds: number,
  sides: Record<'measured' | 'baseline', (round: number) => Promise<number>>,
): Promise<Pick<Comparison, 'measured' | 'baseline'>> {
  const samples: Pick<Comparison, 'measured' | 'baseline'> = { measured: [], baseline: [] };
  const order: (keyof typeof sides)[] = ['measured', 'baseline'];
  for (let round = 0; round < rounds; round++, order.reverse()) {
    for (const side of order) samples[side].push(await sides[side](round));
  }
  return samples;
}

const shown = (value: number): string => (value < 20 ? value.toFixed(1) : whole(value));

const spread = (values: number[]): string =>
  shown(median(values)) + (values.length > 1 ? ` (${shown(Math.min(...values))}–${shown(Math.max(...values))})` : '');

function row({ what, measured, baseline, atMost }: Comparison): string[] {
  const ratio = median(measured) / median(baseline);
  const target = atMost === undefined ? '' : `${atMost}: ${ratio <= atMost ? 'met' : '**missed**'}`;
  return [what, spread(measured), spread(baseline), ratio.toFixed(2), target];
}

/** A cell holds the median, and in brackets the least and the greatest. */
export function printComparisons(
  heading: [title: string, measured: string, baseline: string],
  rows: Comparison[],
): void {
  printTable([...heading, 'ratio', 'target'], rows.map(row));
}
