// The search box, above its results or the latest entries.
import { useEffect, useRef } from 'react';
import { client } from '../../web/start.tsx';
import { Empty, Loaded, More } from '../../web/states.tsx';
import type { Listed } from '../core/browsing.ts';
import { MAX } from '../core/limits.ts';
import { Backlog } from './backlog.tsx';
import { Cards } from './cards.tsx';
import { Filters } from './filters.tsx';
import { goTo, joinTags, placeNow, tagsOf, usePlace } from './place.ts';
import { usePages } from './queries.ts';
import { Results, useResults } from './results.tsx';
import { Welcome } from './welcome.tsx';

function SearchBox() {
  const { query } = usePlace();
  const field = useRef<HTMLInputElement>(null);

  useEffect(() => {
    if (field.current) field.current.value = query ?? '';
  }, [query]);

  useEffect(() => {
    function focusOnSlash(event: KeyboardEvent): void {
      if (event.key !== '/' || document.activeElement?.matches('input, textarea')) return;
      event.preventDefault();
      field.current?.select();
    }
    addEventListener('keydown', focusOnSlash);
    return () => removeEventListener('keydown', focusOnSlash);
  }, []);

  function search(): void {
    const asked = field.current?.value.trim() || undefined;
    // Whoever searches wants what is stored now, and not an answer that the page remembers.
    client.removeQueries({ queryKey: ['search'], type: 'inactive' });
    if (asked === query) void client.resetQueries({ queryKey: ['search'] });
    goTo({ ...placeNow(), query: asked });
  }

  return (
    <form
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        search();
      }}
    >
      <input
        ref={field}
        type="search"
        aria-label="Search memory"
        placeholder="Press / to search"
        maxLength={MAX.query}
      />
      <button className="primary">Search</button>
    </form>
  );
}

export function Search() {
  const place = usePlace();
  const { query, kind, tags } = place;
  const found = useResults();
  const latest = usePages<Listed>(`entries?${joinTags(tagsOf(place))}`, { kind, fold: 'true' }, !query);
  const nothing =
    (kind ?? tags) ? <Empty title="Nothing of this sort">Take off a filter to see more.</Empty> : <Welcome />;
  return (
    <>
      <SearchBox />
      <Filters shown={query ? found.data?.results : latest.data} />
      <Backlog />
      {query ? (
        <Results found={found} />
      ) : (
        <>
          <Loaded query={latest}>{(items) => (items.length > 0 ? <Cards items={items} /> : nothing)}</Loaded>
          <More query={latest} />
        </>
      )}
    </>
  );
}
