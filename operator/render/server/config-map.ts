// Renders the ConfigMap that stores a server's catalogue.
import type { McpServer } from '../../../crds/mcp-server.ts';
import { CATALOGUE_STORE } from '../../../routes/state.ts';
import type { Child } from '../../cluster/kinds.ts';
import { childOf } from '../labels.ts';

export function catalogueConfigMap(server: McpServer, catalogue: string): Child {
  const labels = { [CATALOGUE_STORE.label]: server.metadata.name };
  return { ...childOf(server, 'ConfigMap', { labels }), binaryData: { [CATALOGUE_STORE.key]: catalogue } };
}
