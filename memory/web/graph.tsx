// The relations around an entry, with a column for each step away from it. Opening a node moves the graph there.
import { useState } from 'react';
import { MAX } from '../core/limits.ts';
import type { Graph, GraphNode, Relation } from '../core/schemas.ts';
import { shorten } from '../core/slice.ts';
import { DeleteButton } from './delete.tsx';
import { linkTo, usePlace } from './place.ts';
import { useMay, useRead } from './queries.ts';
import { Empty, Loaded } from '../../web/states.tsx';

const BOX = { width: 176, height: 52 };
const PITCH = { x: 324, y: 72 };
const LANE = 9;
const TURN = 44;

type Placed = GraphNode & { x: number; y: number };

function arrange(nodes: GraphNode[]): { placed: Map<string, Placed>; width: number; height: number } {
  const columns = [...Map.groupBy(nodes, ({ depth }) => depth).values()];
  const height = Math.max(...columns.map((column) => column.length)) * PITCH.y;
  const placed = columns.flatMap((column) =>
    column.map((node, row): Placed => {
      const top = (height - column.length * PITCH.y + PITCH.y - BOX.height) / 2;
      return { ...node, x: 4 + node.depth * PITCH.x, y: top + row * PITCH.y };
    }),
  );
  const width = (columns.length - 1) * PITCH.x + BOX.width + 8;
  return { placed: new Map(placed.map((node) => [node.id, node])), width, height };
}

function Edge({ from, to, type }: { from: Placed; to: Placed; type: string }) {
  const outward = from.depth <= to.depth;
  const [near, far] = outward ? [from, to] : [to, from];
  // The two directions get lanes of their own, so that an arrowhead is never taken for another edge's.
  const lane = BOX.height / 2 + (outward ? -LANE : LANE);
  const [x, y1, y2] = [
    near.x + BOX.width,
    near.y + lane,
    far.y + (near.depth === far.depth ? BOX.height - lane : lane),
  ];
  if (near.depth === far.depth) {
    return (
      <g>
        <path d={`M${x} ${y1} C${x + TURN} ${y1} ${x + TURN} ${y2} ${x} ${y2}`} markerEnd="url(#arrow)" />
        <text x={x + TURN} y={(y1 + y2) / 2} textAnchor="start">
          {shorten(type, 15)}
        </text>
      </g>
    );
  }
  // The edge turns at once, and then runs straight under its label.
  const d = `M${x} ${y1} h10 C${x + TURN} ${y1} ${x + 10} ${y2} ${x + TURN} ${y2} H${far.x}`;
  return (
    <g>
      <path d={d} {...{ [outward ? 'markerEnd' : 'markerStart']: 'url(#arrow)' }} />
      <text x={far.x - 10} y={y2 + (outward ? -6 : 14)} textAnchor="end">
        {shorten(type, 15)}
      </text>
    </g>
  );
}

function Drawing({ nodes, relations }: Graph) {
  const place = usePlace();
  const { placed, width, height } = arrange(nodes);
  return (
    <div className="graph" role="group" aria-label="Graph">
      <svg width={width} height={height}>
        <marker
          id="arrow"
          viewBox="0 0 8 8"
          refX="8"
          refY="4"
          markerWidth="6"
          markerHeight="6"
          orient="auto-start-reverse"
        >
          <polygon points="0,0 8,4 0,8" />
        </marker>
        {relations.map(({ id, type, ...ends }) => {
          const [from, to] = [placed.get(ends.from), placed.get(ends.to)];
          return from && to && <Edge key={id} from={from} to={to} type={type} />;
        })}
        {[...placed.values()].map(({ id, x, y, kind, title, depth }) => (
          <foreignObject key={id} x={x} y={y} {...BOX}>
            <a className={kind} href={linkTo({ ...place, entry: id })} title={title} aria-current={depth === 0}>
              <span>{title}</span>
            </a>
          </foreignObject>
        ))}
      </svg>
    </div>
  );
}

/** The entry's own relations as sentences, which is also how a screen reader gets them. */
function Sentences({ id, graph }: { id: string; graph: Graph }) {
  const may = useMay();
  const nodeOf = (end: string) => graph.nodes.find((node) => node.id === end);
  const name = (end: string) => (end === id ? 'This' : nodeOf(end)?.title);
  const touches = ({ from, to }: Relation): boolean => from === id || to === id;
  return (
    <ul className="sentences">
      {graph.relations.filter(touches).map(({ id: relation, from, to, type }) => (
        <li key={relation}>
          <span>
            {name(from)} <code>{type}</code> {to === id ? 'this' : name(to)}
          </span>
          {may(nodeOf(from), ['forget']) && (
            <DeleteButton path={`relations/${relation}`} label="Unlink" question={`Delete the relation "${type}"?`} />
          )}
        </li>
      ))}
    </ul>
  );
}

export function Relations({ id }: { id: string }) {
  const [maxDepth, setMaxDepth] = useState(2);
  const walked = useRead<Graph>(`entries/${id}/graph`, { query: { maxDepth } });
  return (
    <section aria-label="Relations">
      <div className="titled">
        <h3>Relations</h3>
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
              <Drawing {...graph} />
              {graph.truncated && <p className="facts">There is more than fits. Open a node to go on from it.</p>}
              <Sentences id={id} graph={graph} />
            </>
          )
        }
      </Loaded>
    </section>
  );
}
