// Reading what an entry held before. Only those who may change it can, since it may have been private when it said that.
import { ApiError } from '../../core/api-error.ts';
import type { Version, VersionSummary } from '../../core/schemas.ts';
import { OPENING_ONLY, previewOf, type VersionRecord } from '../storage/records.ts';
import { ownEntry, type Scope } from './entries.ts';

export async function listVersions(scope: Scope, id: string): Promise<VersionSummary[]> {
  await ownEntry(scope, id);
  return scope.db.versions
    .aggregate<VersionRecord>([{ $match: { entry: id } }, { $sort: { revision: -1 } }, OPENING_ONLY])
    .map((version) => ({ ...version, snippet: previewOf(id, version.content) }))
    .toArray();
}

export async function readVersion(scope: Scope, id: string, revision: number): Promise<Version> {
  await ownEntry(scope, id);
  const version = await scope.db.versions.findOne({ entry: id, revision });
  if (!version) throw new ApiError(404, `Revision ${revision} of ${id} is not among the versions that are kept`);
  return version;
}
