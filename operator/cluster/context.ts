import type { KubeClient } from '../../kube/client.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { Children } from './apply.ts';
import type { Configuration } from '../install/configuration.ts';
import type { Gateways } from '../gateways/fleet.ts';
import type { Observed } from './cache.ts';
import type { Relation } from './index.ts';
import type { Routing } from '../install/route-table.ts';
import type { Sleepers } from '../server/sleep.ts';
import type { Sources } from './references.ts';
import type { Upgrades } from '../server/upgrades.ts';

/** What a reconciler works with. All of it lasts for one term as leader. */
export interface Cluster {
  client: KubeClient;
  log: Logger;
  observed: Observed;
  configuration: Configuration;
  children: Children;
  sources: Sources;
  routing: Routing;
  gateways: Gateways;
  sleepers: Sleepers;
  upgrades: Upgrades;
  /** From the route name of each instance to the name of its server. */
  instances: Relation;
}
