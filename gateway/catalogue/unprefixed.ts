// Which of the granted servers a name or a URI can mean when it does not hold a server's name.
import { matchesTemplate } from '../../routes/grants/uri-filter.ts';
import { catalogueFor, type Backend } from '../backends/backend.ts';
import { isVisibleTo } from './apps.ts';
import { exposedList } from './exposed-list.ts';
import type { GrantedCatalogue } from './granted.ts';

export const hasResources = (granted: GrantedCatalogue, backend: Backend): boolean =>
  !!catalogueFor(backend, granted.caller).description?.capabilities.resources;

/** A name that is some granted server's with its prefix is never an app's, even if that tool itself is not granted. */
export function isPrefixedTool(granted: GrantedCatalogue, name: string): boolean {
  const backend = granted.backendNamedBy(name);
  if (!backend) return false;
  const catalogue = catalogueFor(backend, granted.caller);
  if (!catalogue.description || granted.find(backend, 'tools', name)) return true;
  return catalogue.list('tools').entries.has(name.slice(backend.name.length + 1));
}

/** The prefixed names of all granted tools that have this name, provided that an app may call one of them. */
export function appToolsNamed(granted: GrantedCatalogue, name: string): string[] {
  const found = granted.backends().flatMap((backend) => {
    const item = granted.findOwn(backend, 'tools', name);
    if (!item) return [];
    const hasApp = exposedList(backend, 'tools', granted.ownerAt(backend)).pages.size > 0;
    return { exposed: item.exposed, forApp: hasApp && isVisibleTo('app', item.entry) };
  });
  return found.some(({ forApp }) => forApp) ? found.map(({ exposed }) => exposed) : [];
}

/** Whether the server has this very URI in its list, or as a tool's page. */
export function listsUri(granted: GrantedCatalogue, backend: Backend, uri: string): boolean {
  const owner = granted.ownerAt(backend);
  return !!exposedList(backend, 'resources', owner).findOwn(uri) || exposedList(backend, 'tools', owner).pages.has(uri);
}

export function hasTemplateFor(granted: GrantedCatalogue, backend: Backend, uri: string): boolean {
  const { items } = exposedList(backend, 'resourceTemplates', granted.ownerAt(backend));
  return items.some(({ name }) => matchesTemplate(name, uri));
}

/** The servers that list the URI or are among its `linkers`, or else those that have a template for it. */
export function serversOfUri(granted: GrantedCatalogue, uri: string, linkers: string[]): Backend[] {
  const all = granted.backends();
  const readable = all.filter((backend) => hasResources(granted, backend) && granted.reads(backend, uri));
  if (all.length === 1) return readable;
  const naming = readable.filter((backend) => linkers.includes(backend.name) || listsUri(granted, backend, uri));
  return naming.length > 0 ? naming : readable.filter((backend) => hasTemplateFor(granted, backend, uri));
}
