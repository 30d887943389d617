import { imageTag } from './environment.ts';

export { ingress } from './ingress.ts';
export { apply, get, kubectl, list, type Client, type Stored } from './kubectl.ts';
export { startApiOnlyCluster, type ApiOnlyCluster } from './local/api-only.ts';
export {
  addresses,
  killContainer,
  needsLocalNode,
  onLocalNode,
  publishNames,
  restartApiServer,
} from './local/controls.ts';
export { portForward, reach, type Endpoint } from './reach.ts';
export { registry } from './registry.ts';

export const images = {
  cortex: imageTag('cortex'),
  cortexNext: imageTag('cortexNext'),
  released: imageTag('released'),
  node: imageTag('node'),
  servers: imageTag('servers'),
  agent: imageTag('agent'),
  codex: imageTag('codex'),
  bare: imageTag('bare'),
  mongodb: imageTag('mongodb'),
};
