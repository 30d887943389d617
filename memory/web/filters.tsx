// Narrows the list, or a search, to a kind and to tags.
import { useState } from 'react';
import type { Summary } from '../core/schemas.ts';
import { goTo, joinTags, linkTo, tagsOf, usePlace } from './place.ts';
import { TagsField } from './tags.tsx';

const KINDS = { All: undefined, Notes: 'note', Documents: 'document', Messages: 'episode' };

export function Filters({ shown = [] }: { shown?: Summary[] }) {
  const place = usePlace();
  const [typed, setTyped] = useState('');
  return (
    <>
      <nav className="kinds" aria-label="Kinds">
        {Object.entries(KINDS).map(([label, kind]) => (
          <a key={label} href={linkTo({ ...place, kind })} aria-current={kind === place.kind}>
            {label}
          </a>
        ))}
      </nav>
      <TagsField
        label="Filter by tag"
        tags={tagsOf(place)}
        typed={typed}
        suggestions={shown.flatMap(({ tags }) => tags)}
        change={(tags, text) => {
          setTyped(text);
          if (joinTags(tags) !== (place.tags ?? '')) goTo({ ...place, tags: joinTags(tags) });
        }}
      />
    </>
  );
}
