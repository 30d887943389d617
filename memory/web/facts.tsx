// The line that shows an entry's kind, owner, time and tags.
import type { Summary } from '../core/schemas.ts';

const format = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export const Time = ({ at }: { at: string }) => <time dateTime={at}>{format.format(new Date(at))}</time>;

export const Facts = ({ entry }: { entry: Pick<Summary, 'kind' | 'owner' | 'shared' | 'tags' | 'updatedAt'> }) => (
  <p className="facts">
    <span className={`kind ${entry.kind}`}>{entry.kind}</span>
    <span>{entry.shared ? `Shared by ${entry.owner}` : 'Private'}</span>
    <Time at={entry.updatedAt} />
    {[...new Set(entry.tags)].map((tag) => (
      <span className="tag" key={tag}>
        {tag}
      </span>
    ))}
  </p>
);
