// The settings among the files that also apply with no cluster: guardrails, the approval webhook and the search model.
import { parseSettings, SETTINGS_NAME, type Settings } from '../../operator/install/settings.ts';
import { faultAt } from './check.ts';
import type { Fault } from './fault.ts';
import type { Resources } from './read.ts';

export type LocalSettings = Pick<Settings, 'guardrails' | 'approvalWebhook' | 'searchModel'>;

/** The other settings are a cluster's, so a fault in them stops nothing here. */
export function localSettings({ configMaps }: Pick<Resources, 'configMaps'>): {
  settings: LocalSettings;
  faults: Fault[];
} {
  const found = configMaps.find(({ resource }) => resource.metadata.name === SETTINGS_NAME);
  if (!found) return { settings: {}, faults: [] };
  const { guardrails = '', approvalWebhook = '', searchModel = '' } = found.resource.data ?? {};
  const parsed = parseSettings({ guardrails, approvalWebhook, searchModel });
  if (parsed.ok) return { settings: parsed.value, faults: [] };
  return { settings: {}, faults: [faultAt(found, ['data', ...(parsed.path?.slice(0, 1) ?? [])], parsed.message)] };
}
