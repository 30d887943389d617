// Starts OTLP export when the environment names a collector. Otherwise the SDK is never loaded.
import { readSettings, wantedSignals } from './settings.ts';

/** `shutdown` sends what is queued, waits only briefly for the collector, and never rejects. */
export async function startTelemetry(component: string): Promise<{ shutdown(): Promise<void> }> {
  const settings = readSettings();
  const signals = wantedSignals(settings);
  if (signals.length === 0) return { shutdown: () => Promise.resolve() };
  const { startExport } = await import('./export.ts');
  return { shutdown: startExport(component, settings, signals) };
}
