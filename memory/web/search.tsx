// The search box with its results, and the list of the latest entries.
import { useEffect, useRef } from 'react';
import { MAX } from '../core/limits.ts';
import type { Hit, Summary } from '../core/schemas.ts';
import { Facts } from './facts.tsx';
import { Marked } from './marked.tsx';
import { goTo, linkTo, usePlace } from './place.ts';
import { usePages, useRead } from './queries.ts';
import { Empty, Loaded, More } from '../../web/states.tsx';

const KINDS = { All: undefined, Notes: 'note', Documents: 'document', Messages: 'episode' };

function Cards({ entries }: { entries: (Summary & Partial<Hit>)[] }) {
  const place = usePlace();
  return (
    <ul className="cards">
      {entries.map((entry) => (
        <li key={entry.id}>
          <a href={linkTo({ ...place, entry: entry.id })} aria-current={entry.id === place.entry}>
            <strong>
              <Marked text={entry.title} query={place.query} />
            </strong>
            <p className="source">{[entry.source, entry.section].filter(Boolean).join(' · ')}</p>
            {!entry.title.endsWith(entry.snippet) && (
              <p className="snippet">
                <Marked text={entry.snippet} query={place.query} />
              </p>
            )}
            <Facts entry={entry} />
          </a>
        </li>
      ))}
    </ul>
  );
}

function Results({ query }: { query: string }) {
  const found = useRead<{ results: Hit[] }>('search', { body: { query, limit: MAX.hits } });
  return (
    <Loaded query={found}>
      {({ results }) =>
        results.length > 0 ? (
          <Cards entries={results} />
        ) : (
          <Empty title="Nothing matches">Search matches words, not meaning. Try other words.</Empty>
        )
      }
    </Loaded>
  );
}

function Latest() {
  const place = usePlace();
  const latest = usePages<Summary>('entries', { kind: place.kind });
  return (
    <>
      <nav className="kinds" aria-label="Kinds">
        {Object.entries(KINDS).map(([label, kind]) => (
          <a key={label} href={linkTo({ ...place, kind })} aria-current={kind === place.kind}>
            {label}
          </a>
        ))}
      </nav>
      <Loaded query={latest}>
        {(entries) =>
          entries.length > 0 ? (
            <Cards entries={entries} />
          ) : (
            <Empty title="Nothing here yet">
              Ask an agent to remember something, or load a folder with <code>cortex memory ingest</code>.
            </Empty>
          )
        }
      </Loaded>
      <More query={latest} />
    </>
  );
}

export function Search() {
  const { query, entry } = usePlace();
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

  return (
    <>
      <form
        role="search"
        onSubmit={(event) => {
          event.preventDefault();
          goTo({ query: field.current?.value.trim(), entry });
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
      {query ? <Results query={query} /> : <Latest />}
    </>
  );
}
