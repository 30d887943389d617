// How a server's names and URIs appear where all servers share one endpoint.
import { PAGE_SCHEME, fits, isPageUri, shortened } from '../../routes/grants/names.ts';

/**
 * Maps each of a server's names to `<server>_<name>`. One that is too long, or holds other characters, gets a digest of
 * itself as a suffix, so it does not depend on its neighbours unless one of them has taken that very name.
 */
export function exposedNames(server: string, names: string[]): Map<string, string> {
  const exposed = new Map(names.filter((name) => fits(server, name)).map((name) => [name, `${server}_${name}`]));
  const taken = new Set(exposed.values());
  for (const name of names.filter((one) => !fits(server, one)).sort()) {
    let salt = 0;
    while (taken.has(shortened(server, name, salt))) salt++;
    exposed.set(name, shortened(server, name, salt));
    taken.add(shortened(server, name, salt));
  }
  return exposed;
}

/** A server's name holds no underscore. */
export const serverOfName = (exposed: string): string => exposed.slice(0, Math.max(exposed.indexOf('_'), 0));

/**
 * `files` and `file:///a` give `files+file:///a`, which is still a URI, and still a template if it was one. An app's page
 * keeps its scheme, so `ui://a` gives `ui://files+a`.
 */
export function exposedUri(server: string, uri: string): string {
  return isPageUri(uri) ? `${PAGE_SCHEME}${server}+${uri.slice(PAGE_SCHEME.length)}` : `${server}+${uri}`;
}

export function splitUri(exposed: string): { server: string; uri: string } {
  const scheme = isPageUri(exposed) ? PAGE_SCHEME : '';
  const plus = exposed.indexOf('+');
  if (plus < 0) return { server: '', uri: exposed };
  return { server: exposed.slice(scheme.length, plus), uri: scheme + exposed.slice(plus + 1) };
}

export const isWebUri = (uri: string): boolean => /^https?:\/\//i.test(uri);

const SCHEME_STARTS = new Set([
  ...'git hg svn bzr web http https coap mongodb redis neo4j bolt'.split(' '),
  ...'postgres postgresql mysql mariadb mssql oracle sqlite clickhouse cockroachdb'.split(' '),
]);

/** Whether the world has schemes that look like this server's prefix, such as `git+https` and `mongodb+srv`. */
export const beginsSchemes = (server: string): boolean => SCHEME_STARTS.has(server);
