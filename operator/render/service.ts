// Renders the Service of a server or a workspace.
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import { listenerOf, type McpServer } from '../../crds/mcp-server.ts';
import { forwardsOf } from '../../workspace/bundle.ts';
import type { Child } from '../cluster/kinds.ts';
import { childOf, selectorOf } from './labels.ts';
import { PORT_NAME } from './server/pod.ts';

export function serverService(server: McpServer): Child {
  return {
    ...childOf(server, 'Service'),
    spec: {
      type: 'ClusterIP',
      selector: selectorOf(server),
      ports: [{ name: PORT_NAME, port: listenerOf(server.spec).port, targetPort: PORT_NAME, protocol: 'TCP' }],
    },
  };
}

export function workspaceService(workspace: AgentWorkspace): Child {
  const ports = forwardsOf(workspace.spec.ports).map(({ port, outer }) => ({
    name: `port-${port}`,
    port,
    targetPort: outer,
    protocol: 'TCP',
  }));
  return { ...childOf(workspace, 'Service'), spec: { type: 'ClusterIP', selector: selectorOf(workspace), ports } };
}
