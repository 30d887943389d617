import { onLocalNode } from '../../test-e2e/harness/index.ts';
import { apply, crowd } from './apply.ts';
import { footprint } from './footprint.ts';
import { url } from './url.ts';
import { wake } from './wake.ts';

/** The last two leave an install running on the node, which would take CPU from the others. */
const SUITES = { apply, crowd, footprint, url, wake };

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !Object.hasOwn(SUITES, name));
if (unknown) throw new Error(`There is no suite "${unknown}": choose from ${Object.keys(SUITES).join(', ')}`);
if (!onLocalNode) throw new Error('This benchmark needs the local node: see docs/testing.md');

for (const [name, suite] of Object.entries(SUITES)) {
  if (asked.length > 0 && !asked.includes(name)) continue;
  const began = performance.now();
  await suite();
  console.error(`bench: ${name} took ${Math.round((performance.now() - began) / 1000)} s`);
}
