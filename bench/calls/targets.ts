// The speed targets, each a ratio of CPU within one run.
import { printTable } from '../rig/figures.ts';

export interface Target {
  name: string;
  measured: number;
  atLeast?: number;
  atMost?: number;
}

export function printTargets(targets: Target[]): void {
  const rows = targets.map(({ name, measured, atLeast, atMost }) => {
    const isMet = measured >= (atLeast ?? 0) && measured <= (atMost ?? Infinity);
    return [name, measured.toFixed(measured < 100 ? 1 : 0), `${atLeast ?? atMost}: ${isMet ? 'met' : '**missed**'}`];
  });
  printTable(['Ratio of CPU', 'measured', 'target'], rows);
}
