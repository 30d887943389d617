import type { KubeClient } from '../../kube/client.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { Children } from './apply.ts';
import type { Configuration } from '../install/configuration.ts';
import type { GatewayFleet } from '../gateways/fleet.ts';
import type { Cache } from './cache.ts';
import type { Index } from './index.ts';
import type { RouteTableBuilder } from '../install/route-table.ts';
import type { Sleepers } from '../server/sleep.ts';
import type { References } from './references.ts';
import type { Upgrades } from '../server/upgrades.ts';

/** What a reconciler works with. All of it lasts for one term as leader. */
export interface ReconcileContext {
  client: KubeClient;
  log: Logger;
  cache: Cache;
  configuration: Configuration;
  children: Children;
  references: References;
  routes: RouteTableBuilder;
  gateways: GatewayFleet;
  sleepers: Sleepers;
  upgrades: Upgrades;
  /** From the route name of each instance to the name of its server. */
  instances: Index;
}
