// The line that shows an entry's kind, owner, time and tags.
import type { Identity, Summary } from '../core/schemas.ts';
import { useRead } from './queries.ts';

const format = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export const Time = ({ at }: { at: string }) => <time dateTime={at}>{format.format(new Date(at))}</time>;

type Shown = Pick<Summary, 'kind' | 'owner' | 'person' | 'shared' | 'tags' | 'updatedAt'>;

function Audience({ entry: { owner, person, shared } }: { entry: Shown }) {
  const viewer = useRead<Identity>('identity').data?.person;
  if (!shared) return <span>{person ? 'Private to you' : viewer ? `Private to workspace ${owner}` : 'Private'}</span>;
  return <span>Shared by {!person ? owner : person === viewer ? 'you' : `a person in ${owner}`}</span>;
}

export const Facts = ({ entry }: { entry: Shown }) => (
  <p className="facts">
    <span className={`kind ${entry.kind}`}>{entry.kind}</span>
    <Audience entry={entry} />
    <Time at={entry.updatedAt} />
    {[...new Set(entry.tags)].map((tag) => (
      <span className="tag" key={tag}>
        {tag}
      </span>
    ))}
  </p>
);
