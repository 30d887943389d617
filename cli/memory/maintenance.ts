// `cortex memory export`, `import` and `erase`, which work on the database directly.
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { countEntries, erase } from '../../memory/api/maintenance/erase.ts';
import { exportOf } from '../../memory/api/maintenance/export.ts';
import { importLines } from '../../memory/api/maintenance/import.ts';
import { Database } from '../../memory/api/storage/database.ts';
import { heldWithin } from '../../memory/api/storage/records.ts';
import { personId, workspaceName } from '../../memory/core/schemas.ts';

export interface MaintenanceArguments {
  mongodbUri: string;
  workspace?: string;
  person?: string;
  dryRun?: boolean;
}

function databaseOf({ mongodbUri, workspace, person }: MaintenanceArguments): Database {
  if (!workspaceName.optional().safeParse(workspace).success) throw new Error('--workspace must name a workspace');
  if (!personId.optional().safeParse(person).success)
    throw new Error("--person must be a person's id, of 32 hex digits");
  // The log goes to standard error, because standard output carries the export.
  return new Database(mongodbUri, { info: console.error, warn: console.error, error: console.error });
}

export async function runExport(options: MaintenanceArguments): Promise<void> {
  const { workspace, person } = options;
  if (person !== undefined && workspace === undefined) throw new Error('--person needs --workspace');
  await using db = databaseOf(options);
  await db.prepare();
  await pipeline(await exportOf(db, workspace === undefined ? {} : heldWithin({ workspace, person })), process.stdout);
}

export async function runImport(file: string, options: MaintenanceArguments): Promise<void> {
  await using db = databaseOf(options);
  await db.prepare();
  const input = file === '-' ? process.stdin : (await open(file)).createReadStream();
  const { added, skipped } = await importLines(db, input, { workspace: options.workspace });
  const why =
    skipped > 0
      ? ' Those are there already, or have a source that is taken, or belong to an entry that is missing.'
      : '';
  console.log(`Added ${added} records, and skipped ${skipped}.${why}`);
}

export async function runErase(workspace: string, options: MaintenanceArguments): Promise<void> {
  if (!workspaceName.safeParse(workspace).success) throw new Error(`"${workspace}" is not the name of a workspace`);
  await using db = databaseOf(options);
  await db.prepare();
  const holder = { workspace, person: options.person };
  const counts = await countEntries(db, holder);
  if (!options.dryRun) await erase(db, holder);
  console.log(JSON.stringify(counts));
}
