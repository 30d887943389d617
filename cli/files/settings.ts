// The settings among the files that also apply with no cluster: the install's guardrails, and the approval webhook.
import { parseSettings, SETTINGS_NAME, type Settings } from '../../operator/install/settings.ts';
import { faultAt } from './check.ts';
import type { Fault } from './fault.ts';
import type { Resources } from './read.ts';

export type LocalSettings = Pick<Settings, 'guardrails' | 'approvalWebhook'>;

/** The other settings are a cluster's, so a fault in them stops nothing here. */
export function localSettings({ configMaps }: Pick<Resources, 'configMaps'>): {
  settings: LocalSettings;
  faults: Fault[];
} {
  const found = configMaps.find(({ resource }) => resource.metadata.name === SETTINGS_NAME);
  if (!found) return { settings: {}, faults: [] };
  const { guardrails = '', approvalWebhook = '' } = found.resource.data ?? {};
  const parsed = parseSettings({ guardrails, approvalWebhook });
  if (parsed.ok) return { settings: parsed.value, faults: [] };
  return { settings: {}, faults: [faultAt(found, ['data', ...(parsed.path?.slice(0, 1) ?? [])], parsed.message)] };
}
