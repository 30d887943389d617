// `cortex memory api`: runs memory-api and the dashboard.
import { join } from 'node:path';
import { listen } from '../../mcp/server/http/app.ts';
import { createApi } from '../../memory/api/app.ts';
import { sweep } from '../../memory/api/maintenance/sweep.ts';
import { Database } from '../../memory/api/storage/database.ts';
import { originOf } from '../../net/addresses.ts';
import { startService } from '../service.ts';
import { credentialFor } from './credential.ts';
import { modelFor, type ModelArguments } from './model.ts';

export interface ApiArguments extends ModelArguments {
  host: string;
  port: number;
  mongodbUri: string;
}

/** The build puts the dashboard's files beside the bundle. */
export const DASHBOARD = join(import.meta.dirname, 'memory-web');

export async function runApi(options: ApiArguments): Promise<void> {
  const credential = credentialFor(options.host);
  const { log, onShutdown } = await startService('memory-api');
  const db = new Database(options.mongodbUri, log);
  const app = await createApi({ db, log, model: await modelFor(options, log), credential, dashboard: DASHBOARD });
  log.info({ url: originOf(options.host, await listen(app, options)) }, 'listening');
  onShutdown(async () => {
    await app.close();
    await db.close();
  });
  await db.prepareEventually();
  void sweep(db, log);
}
