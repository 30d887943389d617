// The line that shows an entry's kind, owner, time and tags.
import type { Summary } from '../core/schemas.ts';
import { useViewer } from './identity.tsx';
import { NOUNS } from './names.ts';
import { joinTags, linkTo } from './place.ts';

const format = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export const Time = ({ at }: { at: string }) => <time dateTime={at}>{format.format(new Date(at))}</time>;

type Shown = Pick<Summary, 'kind' | 'owner' | 'person' | 'shared' | 'tags' | 'updatedAt'>;

function Audience({ entry: { owner, person, shared } }: { entry: Shown }) {
  const viewer = useViewer().person;
  if (!shared) return <span>{person ? 'Private to you' : viewer ? `Private to workspace ${owner}` : 'Private'}</span>;
  return <span>Shared by {!person ? owner : person === viewer ? 'you' : `a person in ${owner}`}</span>;
}

export const Facts = ({ entry, linksTags }: { entry: Shown; linksTags?: boolean }) => (
  <p className="facts">
    <span className={`kind ${entry.kind}`}>{NOUNS[entry.kind]}</span>
    <Audience entry={entry} />
    <Time at={entry.updatedAt} />
    {[...new Set(entry.tags)].map((tag) => (
      <span className="tag" key={tag}>
        {linksTags ? <a href={linkTo({ tags: joinTags([tag]) })}>{tag}</a> : tag}
      </span>
    ))}
  </p>
);
