// `cortex memory local`: runs all of memory in one process tree, which `cortex dev` can start as a server.
import { listen } from '../../mcp/server/http/app.ts';
import { createApi } from '../../memory/api/app.ts';
import { sweep } from '../../memory/api/maintenance/sweep.ts';
import { Database } from '../../memory/api/storage/database.ts';
import { createMcp } from '../../memory/mcp/app.ts';
import { startMongod } from '../../memory/mongodb/local.ts';
import manifest from '../../package.json' with { type: 'json' };
import { startService } from '../service.ts';
import { DASHBOARD } from './api.ts';
import { modelFor, type ModelArguments } from './model.ts';

export interface LocalArguments extends ModelArguments {
  port: number;
  apiPort: number;
  mongodbPort: number;
  mongod: string;
  data: string;
  workspace: string;
}

const host = '127.0.0.1';

export async function runLocal(options: LocalArguments): Promise<void> {
  const { log, onShutdown } = await startService('memory', { pretty: true });
  const model = await modelFor(options, log);
  const mongod = await startMongod({ program: options.mongod, data: options.data, port: options.mongodbPort });
  process.on('exit', () => mongod.process.kill());
  const db = new Database(mongod.uri, log);
  await db.prepare();

  const api = await createApi({ db, log, model, localWorkspace: options.workspace, dashboard: DASHBOARD });
  const apiUrl = `http://${host}:${await listen(api, { host, port: options.apiPort })}`;
  const mcp = createMcp({ apiUrl, version: manifest.version, log });
  const port = await listen(mcp, { host, port: options.port });
  log.info({ mcp: `http://${host}:${port}/mcp`, dashboard: apiUrl, data: options.data }, 'listening');

  let stopping = false;
  onShutdown(async () => {
    stopping = true;
    await Promise.all([mcp.close(), api.close()]);
    await Promise.all([db.close(), mongod.stop()]);
  });
  void sweep(db, log);
  const cause = await mongod.ended;
  if (!stopping) throw new Error(cause);
}
