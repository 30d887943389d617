import { erase, countEntries } from '../../memory/api/maintenance/erase.ts';
import { workspaceName } from '../../memory/core/schemas.ts';
import { withDatabase } from './archive.ts';

export interface EraseArguments {
  mongodbUri: string;
  dryRun?: boolean;
}

export function runErase(workspace: string, { mongodbUri, dryRun }: EraseArguments): Promise<void> {
  if (!workspaceName.safeParse(workspace).success) throw new Error(`"${workspace}" is not the name of a workspace`);
  return withDatabase({ mongodbUri }, async (db) => {
    const counts = await countEntries(db, workspace);
    if (!dryRun) await erase(db, workspace);
    console.log(JSON.stringify(counts));
  });
}
