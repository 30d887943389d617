// The lines in which two states of an entry differ.
import { structuredPatch } from 'diff';
import { useMemo } from 'react';
import type { Version } from '../core/schemas.ts';

type Text = Pick<Version, 'title' | 'content' | 'tags'> & { shared?: boolean };

/** Comparing takes the square of the lines that differ. Past this many, the two texts are shown whole. */
const MOST_EDITS = 1000;

const textOf = ({ title, tags, shared, content }: Text): string =>
  [
    title && `Title: ${title}`,
    ...tags.map((tag) => `Tag: ${tag}`),
    shared && 'Shared',
    content.replaceAll('\r\n', '\n'),
  ]
    .filter(Boolean)
    .join('\n') + '\n';

/** Each starts with `-`, `+` or a space, as in a patch. */
function linesBetween(from: string, to: string): string[] {
  const patch = structuredPatch('', '', from, to, '', '', { context: 2, maxEditLength: MOST_EDITS });
  if (!patch) return [`-${from}`, `+${to}`];
  return patch.hunks.flatMap(({ lines }, index) => (index > 0 ? [' …', ...lines] : lines));
}

export function Difference({ from, to, names }: { from: Text; to: Text; names: [from: string, to: string] }) {
  const [before, after] = [textOf(from), textOf(to)];
  const lines = useMemo(() => linesBetween(before, after), [before, after]);
  if (lines.length === 0) return <p className="facts">The two are the same.</p>;
  return (
    <figure className="difference">
      <figcaption>
        <del>{names[0]}</del>
        <ins>{names[1]}</ins>
      </figcaption>
      <div tabIndex={0}>
        {lines.map((line, index) => {
          const Line = line[0] === '-' ? 'del' : line[0] === '+' ? 'ins' : 'span';
          return <Line key={index}>{line.slice(1)}</Line>;
        })}
      </div>
    </figure>
  );
}
