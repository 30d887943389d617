// Finds tools among those that a caller was granted. Each server's list is indexed once, for all workspaces.
import { LRUCache } from 'lru-cache';
import type { JsonObject } from '../../../json/exact.ts';
import type { Collection } from '../../../search/collection.ts';
import { SearchModel } from '../../../search/model.ts';
import { openModel, type ModelChoice, type ModelHost } from '../../../search/models/open.ts';
import { pace } from '../../../search/pace.ts';
import type { Scope } from '../../../search/rank.ts';
import { Searcher, type Document, type Found } from '../../../search/searcher.ts';
import { isVisibleTo } from '../../catalogue/apps.ts';
import { exposedList, type ExposedList } from '../../catalogue/exposed-list.ts';
import type { GrantedCatalogue } from '../../catalogue/granted.ts';
import type { Item } from '../../catalogue/transforms/transform.ts';
import type { Backend } from '../backend.ts';

interface Indexed {
  collection: Promise<Collection>;
  /** Which tools may be found, by the shapes of the caller's grants. */
  findable: LRUCache<string, Uint8Array>;
}

interface Grant {
  part: GrantedCatalogue;
  backend: Backend;
}

type ToolScope = Scope & { list: ExposedList };

const KEPT_SHAPES = 256;

const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

function documentOf({ exposed, entry: { title, description } }: Item): Document {
  return { title: `${exposed} ${textOf(title)}`.trim(), body: textOf(description) };
}

/** Judges the very list that was indexed, though its server may have another by now. */
function findableIn({ items }: ExposedList, grants: Grant[]): Uint8Array {
  const filters = grants.flatMap(({ part, backend }) => part.passes(backend, 'tools') ?? []);
  return Uint8Array.from(items, ({ name, entry }) =>
    Number(isVisibleTo('model', entry) && filters.some((passes) => passes(name))),
  );
}

export class ToolIndex implements AsyncDisposable {
  readonly #model: SearchModel;
  readonly #searcher: Searcher;
  readonly #lists = new WeakMap<ExposedList, Indexed>();

  constructor(choice: ModelChoice | undefined, host: ModelHost) {
    this.#model = new SearchModel(() => openModel(choice, host), host.log);
    this.#searcher = new Searcher(this.#model);
  }

  /** `parts` are the caller's workspaces. A tool's exact name finds it first. */
  async search(
    parts: GrantedCatalogue[],
    query: string,
    limit: number,
  ): Promise<{ tools: JsonObject[]; byMeaning: Found<Scope>['byMeaning'] }> {
    const scopes = await this.scopesOf(parts);
    const { hits, byMeaning } = await this.#searcher.search(query, scopes, limit);
    const named = scopes.flatMap(({ list, findable }) => {
      const item = list.find(query.trim(), true);
      return item && findable[list.items.indexOf(item)] ? item : [];
    });
    const items = [...named, ...hits.flatMap(({ scope, document }) => scope.list.items[document] ?? [])];
    const tools = new Map(items.map(({ exposed, entry }) => [exposed, { ...entry, name: exposed }]));
    return { tools: [...tools.values()].slice(0, limit), byMeaning };
  }

  /** Indexes the lists that have not been yet. */
  async scopesOf(parts: GrantedCatalogue[]): Promise<ToolScope[]> {
    const scopes: ToolScope[] = [];
    const grants = new Map<ExposedList, Grant[]>();
    for (const grant of parts.flatMap((part) => part.backends().map((backend) => ({ part, backend })))) {
      grants.getOrInsert(exposedList(grant.backend, 'tools', grant.part.ownerAt(grant.backend)), []).push(grant);
      await pace();
    }
    for (const [list, granting] of grants) {
      const indexed = this.#lists.getOrInsertComputed(list, () => ({
        collection: this.#searcher.index(list.items.values().map(documentOf)),
        findable: new LRUCache({ max: KEPT_SHAPES }),
      }));
      const key = granting.map(({ part }) => part.shape).join();
      const findable = indexed.findable.get(key) ?? findableIn(list, granting);
      indexed.findable.set(key, findable);
      scopes.push({ list, findable, collection: await indexed.collection });
      await pace();
    }
    return scopes;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#model[Symbol.asyncDispose]();
  }
}
