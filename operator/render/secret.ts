// Renders the Secrets for a workspace's token, memory's credential, the store's key and the route table.
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import { TOKEN_KEY } from '../../routes/compile.ts';
import { serverCredential } from '../../routes/credentials.ts';
import { encodeTable, TABLE_SECRET, type RouteTable } from '../../routes/table.ts';
import { STORE_KEY } from '../../store/objects.ts';
import type { Child } from '../cluster/kinds.ts';
import { childOf, installObject } from './labels.ts';

/** This key holds the last valid settings, for an operator that starts while the ConfigMap is invalid. */
export const SETTINGS_KEY = 'settings.json';

/** This Secret holds the credential that the memory services require of their callers. */
export const MEMORY_SECRET = 'cortex-memory';

export const base64 = (text: string): string => Buffer.from(text).toString('base64');
export const fromBase64 = (encoded: string): string => Buffer.from(encoded, 'base64').toString();

export function tokenSecret(workspace: AgentWorkspace, token: string): Child {
  return { ...childOf(workspace, 'Secret'), data: { [TOKEN_KEY]: base64(token) } };
}

export function memorySecret(key: string): Child {
  return { ...installObject('Secret', MEMORY_SECRET), data: { credential: base64(serverCredential(key, 'memory')) } };
}

export function storeKeySecret(key: string): Child {
  return { ...installObject('Secret', STORE_KEY.name), data: { [STORE_KEY.key]: base64(key) } };
}

export function tableSecret(table: RouteTable, settings: Record<string, string>): Child {
  const data = { [TABLE_SECRET.key]: encodeTable(table), [SETTINGS_KEY]: base64(JSON.stringify(settings)) };
  return { ...installObject('Secret', TABLE_SECRET.name), data };
}
