// The headers that tell a gateway which window a request comes from.
import { existsSync, realpathSync } from 'node:fs';
import { isLoopback } from '../../net/addresses.ts';
import { CLIENT_HEADER, PROJECT_HEADER, WORKSPACE_HEADER } from '../../routes/callers.ts';

export interface WindowArguments {
  project?: string;
  workspace?: string;
}

export function windowHeaders(
  url: URL,
  name: string,
  { project, workspace }: WindowArguments,
): Record<string, string | undefined> {
  // A client with no folder open may leave its variable as it is.
  const folder = realpathSync(project && existsSync(project) ? project : '.');
  // A gateway elsewhere has no use for this machine's paths.
  const named = isLoopback(url.hostname) ? encodeURIComponent(folder) : undefined;
  return { [CLIENT_HEADER]: name, [PROJECT_HEADER]: named, [WORKSPACE_HEADER]: workspace };
}
