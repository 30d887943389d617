import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { arrange, LETTER, SIZES } from './arrange.ts';

const end = fc.nat(7).map(String);
const relation = fc.record({ from: end, to: end, type: fc.string({ minLength: 1, maxLength: 50 }) });

test('no label or node lies on another and no edge is cut off, whatever loops and repeats a graph has', async () => {
  const property = fc.property(fc.array(relation, { maxLength: 30, size: 'max' }), (links) => {
    const ids = new Set(links.flatMap(({ from, to }) => [from, to]));
    const nodes = [...ids].map((id, depth) => ({ id, depth, kind: 'note' as const, owner: 'ada', title: id }));
    const drawn = arrange(
      { nodes, relations: links.map((link, n) => ({ ...link, id: `rel_${n}` })), truncated: false },
      SIZES.wide,
    );
    const boxes = [
      ...drawn.nodes,
      ...drawn.edges.map((edge) => ({ ...edge, width: edge.label.length * LETTER.width, height: LETTER.height })),
    ];
    for (const [index, a] of boxes.entries()) {
      const isApart = (b: typeof a) =>
        Math.abs(a.x - b.x) * 2 >= a.width + b.width || Math.abs(a.y - b.y) * 2 >= a.height + b.height;
      expect(boxes.slice(0, index).filter((b) => !isApart(b))).toEqual([]);
    }
    const isInside = ({ x, y }) => x >= 0 && x <= drawn.width && y >= 0 && y <= drawn.height;
    expect(drawn.edges.flatMap(({ points }) => points).filter((point) => !isInside(point))).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
