// The relations around an entry, drawn and in words.
import { useRef, useState, useSyncExternalStore } from 'react';
import { Empty, Loaded } from '../../web/states.tsx';
import { MAX } from '../core/limits.ts';
import type { Graph, GraphNode } from '../core/schemas.ts';
import { DeleteButton } from './delete.tsx';
import { Drawing } from './graph.tsx';
import { useViewer } from './identity.tsx';
import { linkTo, listOf, usePlace } from './place.ts';
import { pathOf, useRead } from './queries.ts';

const narrow = matchMedia('(width < 36rem)');

function onResize(changed: () => void): () => void {
  narrow.addEventListener('change', changed);
  return () => narrow.removeEventListener('change', changed);
}

/** The entry's own relations as sentences, which is also how a screen reader gets them. */
function Sentences({ id, graph, unlinked }: { id: string; graph: Graph; unlinked: () => void }) {
  const place = usePlace();
  const { owns, has } = useViewer();
  const nodes = new Map(graph.nodes.map((node) => [node.id, node]));
  const named = (node: GraphNode, itself: string) =>
    node.id === id ? itself : <a href={linkTo({ ...listOf(place), entry: node.id })}>{node.title}</a>;
  return (
    <ul className="sentences">
      {graph.relations.map(({ id: relation, type, ...ends }) => {
        const [from, to] = [nodes.get(ends.from), nodes.get(ends.to)];
        if (!from || !to || (from.id !== id && to.id !== id)) return null;
        return (
          <li key={relation}>
            <span>
              {named(from, 'This')} <code>{type}</code> {named(to, 'this')}
            </span>
            {owns(from) && has('forget') && (
              <DeleteButton
                path={`relations/${relation}`}
                label="Unlink"
                question={`Delete the relation “${from.title}” ${type} “${to.title}”?`}
                done={unlinked}
              >
                Both entries stay.
              </DeleteButton>
            )}
          </li>
        );
      })}
    </ul>
  );
}

export function Relations({ id }: { id: string }) {
  const isNarrow = useSyncExternalStore(onResize, () => narrow.matches);
  // A phone has room for the entry and one column beside it.
  const [maxDepth, setMaxDepth] = useState(isNarrow ? 1 : 2);
  const heading = useRef<HTMLHeadingElement>(null);
  const walked = useRead<Graph>(`${pathOf(id)}/graph`, { maxDepth });
  return (
    <section aria-label="Relations">
      <div className="titled">
        <h3 ref={heading} tabIndex={-1}>
          Relations
        </h3>
        <label>
          Depth{' '}
          <select value={maxDepth} onChange={({ target }) => setMaxDepth(Number(target.value))}>
            {Array.from({ length: MAX.depth }, (_, index) => (
              <option key={index}>{index + 1}</option>
            ))}
          </select>
        </label>
      </div>
      <Loaded query={walked}>
        {(graph) =>
          graph.relations.length === 0 ? (
            <Empty title="No relations">
              Agents link entries with <code>relate</code>.
            </Empty>
          ) : (
            <>
              <Drawing graph={graph} isNarrow={isNarrow} />
              {graph.truncated && <p className="facts">There is more than fits. Open a node to go on from it.</p>}
              <Sentences id={id} graph={graph} unlinked={() => heading.current?.focus()} />
            </>
          )
        }
      </Loaded>
    </section>
  );
}
