// What the reconcilers share while this operator leads. State that only one of them needs is a member of that one.
import type { GatewayFleet } from '../gateways/fleet.ts';
import type { Configuration } from '../install/configuration.ts';
import type { RouteTableBuilder } from '../install/route-table.ts';
import type { StatusWriter } from '../status/writer.ts';
import type { Children } from './apply.ts';
import type { Cache } from './cache.ts';
import type { References } from './references.ts';

export interface ReconcileContext {
  cache: Cache;
  configuration: Configuration;
  references: References;
  gateways: GatewayFleet;
  routes: RouteTableBuilder;
  children: Children;
  status: StatusWriter;
}
