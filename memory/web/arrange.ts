// Lays a graph out with dagre, from its entry on the left to what is furthest from it on the right.
import { Graph as Dagre, layout, type EdgeLabel, type GraphLabel, type NodeLabel, type Point } from '@dagrejs/dagre';
import type { Graph, Relation } from '../core/schemas.ts';
import { shorten } from '../core/slice.ts';

export const SIZES = {
  wide: { width: 176, height: 52, letters: 24 },
  narrow: { width: 104, height: 56, letters: 14 },
};

/** A label's font is monospaced, so its size is known without measuring it. */
export const LETTER = { width: 7, height: 16 };

type Size = (typeof SIZES)['wide'];

export function arrange({ nodes, relations }: Graph, { letters, ...box }: Size) {
  const graph = new Dagre<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ rankdir: 'LR', nodesep: 12, edgesep: 8, ranksep: box.width / 3, marginx: 4, marginy: 4 });
  for (const { id } of nodes) graph.setNode(id, { ...box });

  // Nodes come nearest first. Every edge is laid from the nearer end, so that no arrow moves the entry from the left.
  const order = nodes.map(({ id }) => id);
  const laid = ({ id, from, to }: Relation) =>
    order.indexOf(from) <= order.indexOf(to) ? { v: from, w: to, name: id } : { v: to, w: from, name: id };
  const lane = Math.max(0, ...relations.map(({ type }) => shorten(type, letters).length)) * LETTER.width;
  for (const relation of relations)
    graph.setEdge(laid(relation), { width: lane, height: LETTER.height, labelpos: 'c' });
  layout(graph);

  const centre = ({ x = 0, y = 0 }: Partial<Point>): Point => ({ x, y });
  const across = ({ x, y }: Point, width: number): Point[] => [
    { x: x - width / 2, y },
    { x: x + width / 2, y },
  ];

  function pathOf(relation: Relation): Point[] {
    const ends = laid(relation);
    const { points = [], ...label } = graph.edge(ends);
    if (ends.v === ends.w) {
      // dagre makes room for a loop under its node, but its points for one fall outside the drawing.
      const { x, y } = centre(graph.node(ends.v));
      const [left, right] = [x - box.width / 2 + 8, x + box.width / 2 - 8];
      const [top, bottom] = [y + box.height / 2, centre(label).y];
      return [
        { x: left, y: top },
        { x: left, y: bottom },
        { x: right, y: bottom },
        { x: right, y: top },
      ];
    }
    // An edge runs level through each column of labels, or it would cross the labels of its neighbours.
    const level = points.flatMap((point, index) => (index % 2 ? across(point, lane) : point));
    return ends.v === relation.from ? level : level.toReversed();
  }

  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    nodes: nodes.map((node) => ({ ...node, ...box, ...centre(graph.node(node.id)) })),
    edges: relations.map((relation) => ({
      ...relation,
      ...centre(graph.edge(laid(relation))),
      label: shorten(relation.type, letters),
      points: pathOf(relation),
    })),
  };
}
