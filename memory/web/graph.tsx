// The drawing of the relations around an entry. Opening a node moves the graph there.
import { useLayoutEffect, useMemo, useRef } from 'react';
import type { Graph } from '../core/schemas.ts';
import { arrange, SIZES } from './arrange.ts';
import { linkTo, listOf, usePlace } from './place.ts';

/** A drawing shrinks to fit its frame down to this scale. Below it the text could not be read, so the frame scrolls. */
const LEAST_SCALE = 0.75;

export function Drawing({ graph, isNarrow }: { graph: Graph; isNarrow: boolean }) {
  const place = usePlace();
  const frame = useRef<HTMLDivElement>(null);
  const { width, height, nodes, edges } = useMemo(
    () => arrange(graph, SIZES[isNarrow ? 'narrow' : 'wide']),
    [graph, isNarrow],
  );
  const share = (nodes[0]?.y ?? 0) / height;

  useLayoutEffect(() => {
    const { current } = frame;
    current?.scrollTo(0, share * current.scrollHeight - current.clientHeight / 2);
  }, [share, height]);

  return (
    <div ref={frame} className="graph" role="group" aria-label="Graph">
      <svg viewBox={`0 0 ${width} ${height}`} style={{ maxWidth: width, minWidth: width * LEAST_SCALE }}>
        <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
          <polygon points="0,0 8,4 0,8" />
        </marker>
        {edges.map(({ id, points }) => (
          <polyline key={id} points={points.map(({ x, y }) => `${x},${y}`).join(' ')} markerEnd="url(#arrow)" />
        ))}
        {edges.map(({ id, x, y, label, type }) => (
          <text key={id} x={x} y={y} dy={-5}>
            <title>{type}</title>
            {label}
          </text>
        ))}
        {nodes.map(({ id, x, y, kind, title, depth, ...box }) => (
          <foreignObject key={id} x={x - box.width / 2} y={y - box.height / 2} width={box.width} height={box.height}>
            <a className={kind} href={linkTo({ ...listOf(place), entry: id })} title={title} aria-current={depth === 0}>
              <span>{title}</span>
            </a>
          </foreignObject>
        ))}
      </svg>
    </div>
  );
}
