// Reads the address behind the setting `approvalWebhook`. Whoever knows it can post to the chat, so it is in a Secret.
import type { ReadSecret } from '../../routes/compile.ts';
import { problem, resolved, type Resolved } from '../../routes/problem.ts';
import type { Settings } from './settings.ts';

export function readWebhook(
  { approvalWebhook }: Pick<Settings, 'approvalWebhook'>,
  readSecret: ReadSecret,
): Resolved<string> | undefined {
  if (!approvalWebhook) return undefined;
  const read = readSecret({ name: approvalWebhook.secretName, key: 'url' });
  if (!read.ok) return read;
  const url = URL.parse(read.value.trim());
  if (url && /^https?:$/.test(url.protocol)) return resolved(url.href);
  return problem(
    'SettingsInvalid',
    `the key "url" of Secret "${approvalWebhook.secretName}" must be an http or https URL`,
  );
}
