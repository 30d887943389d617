// Shows a draft beside what someone else has stored since it was begun.
import { useDeferredValue, useEffect, useRef } from 'react';
import type { Entry } from '../core/schemas.ts';
import { Difference } from './difference.tsx';
import type { Fields } from './drafts.ts';
import { Time } from './facts.tsx';
import { NOUNS } from './names.ts';

export function Conflict({ theirs, mine }: { theirs: Entry; mine: Fields }) {
  const section = useRef<HTMLElement>(null);
  useEffect(() => {
    section.current?.scrollIntoView({ block: 'nearest' });
  }, [theirs.revision]);
  return (
    <section ref={section} className="conflict" aria-label="Conflict">
      <p role="alert">
        <strong>
          Someone else changed this {NOUNS[theirs.kind]} on <Time at={theirs.updatedAt} />.
        </strong>{' '}
        Choose a text, or first work their changes into yours above. If you save yours, theirs stays among the earlier
        versions.
      </p>
      <Difference from={theirs} to={useDeferredValue(mine)} names={['Theirs', 'Yours']} />
    </section>
  );
}
