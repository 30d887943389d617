// Reads the setting `searchModel`, with the key of its endpoint.
import type { ReadSecret } from '../../routes/compile.ts';
import { resolved, type Resolved } from '../../routes/problem.ts';
import type { SearchModel } from '../../routes/table.ts';
import type { Settings } from './settings.ts';

export function readSearchModel(
  { searchModel }: Pick<Settings, 'searchModel'>,
  readSecret: ReadSecret,
): Resolved<SearchModel> | undefined {
  if (!searchModel) return undefined;
  const { folder, url = '', model = '', secretName } = searchModel;
  if (folder !== undefined) return resolved({ folder });
  const key = secretName === undefined ? undefined : readSecret({ name: secretName, key: 'key' });
  return key?.ok === false ? key : resolved({ url, model, key: key?.value.trim() });
}
