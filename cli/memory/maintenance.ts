// `cortex memory export`, `import` and `erase`, which work on the database directly.
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { exportLines, importLines } from '../../memory/api/maintenance/archive.ts';
import { countEntries, erase } from '../../memory/api/maintenance/erase.ts';
import { Database } from '../../memory/api/storage/database.ts';
import { workspaceName } from '../../memory/core/schemas.ts';

export interface MaintenanceArguments {
  mongodbUri: string;
  workspace?: string;
  dryRun?: boolean;
}

function databaseOf({ mongodbUri, workspace }: MaintenanceArguments): Database {
  if (!workspaceName.optional().safeParse(workspace).success) throw new Error('--workspace must name a workspace');
  // The log goes to standard error, because standard output carries the export.
  return new Database(mongodbUri, { info: console.error, warn: console.error, error: console.error });
}

export async function runExport(options: MaintenanceArguments): Promise<void> {
  await using db = databaseOf(options);
  await db.prepare();
  await pipeline(exportLines(db, options.workspace), process.stdout);
}

export async function runImport(file: string, options: MaintenanceArguments): Promise<void> {
  await using db = databaseOf(options);
  await db.prepare();
  const input = file === '-' ? process.stdin : (await open(file)).createReadStream();
  const { added, skipped } = await importLines(db, input, options.workspace);
  console.log(`Added ${added} records, and skipped ${skipped}.`);
}

export async function runErase(workspace: string, options: MaintenanceArguments): Promise<void> {
  if (!workspaceName.safeParse(workspace).success) throw new Error(`"${workspace}" is not the name of a workspace`);
  await using db = databaseOf(options);
  await db.prepare();
  const counts = await countEntries(db, workspace);
  if (!options.dryRun) await erase(db, workspace);
  console.log(JSON.stringify(counts));
}
