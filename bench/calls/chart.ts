// The comparisons with the peers, as bars: a column of panels for each suite.
import { whole } from '../rig/figures.ts';
import type { Comparison } from './measure.ts';

const [PANEL_WIDTH, PANEL_HEIGHT, LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT, MARGIN] = [440, 104, 180, 190, 21, 16];

function panel({ title, rows }: Comparison, column: number, row: number): string {
  const longest = Math.max(...rows.map(({ cpu }) => cpu));
  const bars = rows.map(({ name, cpu }, at) => {
    const [y, width] = [ROW_HEIGHT * (at + 1), Math.round((cpu / longest) * BAR_WIDTH)];
    return (
      `<text y="${y}">${name}</text>` +
      `<rect x="${LABEL_WIDTH}" y="${y - 12}" width="${width}" height="15" fill="${at === 0 ? '#0969da' : '#afb8c1'}"/>` +
      `<text x="${LABEL_WIDTH + width + 6}" y="${y}">${whole(cpu)}</text>`
    );
  });
  const corner = `${MARGIN + column * PANEL_WIDTH} ${4 * MARGIN + row * PANEL_HEIGHT}`;
  return `<g transform="translate(${corner})"><text font-weight="bold">${title}</text>${bars.join('')}</g>`;
}

export function chartOf(columns: Comparison[][]): string {
  const [width, height] = [
    MARGIN + columns.length * PANEL_WIDTH,
    3 * MARGIN + (columns[0]?.length ?? 0) * PANEL_HEIGHT,
  ];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="sans-serif" font-size="12">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    `<text x="${MARGIN}" y="28" font-size="15">CPU microseconds for each call: less is better. Each panel has its own scale.</text>`,
    ...columns.flatMap((panels, column) => panels.map((one, row) => panel(one, column, row))),
    '</svg>\n',
  ].join('\n');
}
