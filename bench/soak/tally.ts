// What happened, and what must not have.

const counts = new Map<string, number>();
const faults = new Map<string, number>();

export function count(event: string): void {
  counts.set(event, (counts.get(event) ?? 0) + 1);
}

export function fault(what: string): void {
  const brief = what.slice(0, 300);
  if (faults.size < 50 && !faults.has(brief)) console.error(`FAULT: ${brief}`);
  faults.set(brief, (faults.get(brief) ?? 0) + 1);
}

export const events = (): [string, number][] => [...counts].sort(([a], [b]) => a.localeCompare(b));
export const faultCount = (): number => [...faults.values()].reduce((sum, times) => sum + times, 0);
