import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { exportLines, importLines } from '../../memory/api/maintenance/archive.ts';
import { Database } from '../../memory/api/storage/database.ts';
import { workspaceName } from '../../memory/core/schemas.ts';

export interface ArchiveArguments {
  mongodbUri: string;
  workspace?: string;
}

/** Standard output is the export. */
const log = { info: console.error, warn: console.error, error: console.error };

export async function withDatabase({ mongodbUri, workspace }: ArchiveArguments, work: (db: Database) => Promise<void>) {
  if (!workspaceName.optional().safeParse(workspace).success) throw new Error('--workspace must name a workspace');
  const db = new Database(mongodbUri, log);
  try {
    await db.prepare();
    await work(db);
  } finally {
    await db.close();
  }
}

export const runExport = (options: ArchiveArguments): Promise<void> =>
  withDatabase(options, (db) => pipeline(exportLines(db, options.workspace), process.stdout));

export const runImport = (file: string, options: ArchiveArguments): Promise<void> =>
  withDatabase(options, async (db) => {
    const input = file === '-' ? process.stdin : (await open(file)).createReadStream();
    const { added, skipped } = await importLines(db, input, options.workspace);
    console.log(`Added ${added} records, and skipped ${skipped}.`);
  });
