import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { folderWith } from '../../testing/command.ts';
import { readDocuments, yamlStream } from './documents.ts';
import { formatFault } from './fault.ts';
import { readResources } from './read.ts';

const HEAD = 'apiVersion: cortex.dev/v1alpha1\nkind: McpServer\n';
const SPEC = 'spec:\n  command: [node, é.js]\n  env:\n    - name: MODE\n      value: "on"\n';
const CLEAN = `${HEAD}metadata:\n  name: notes\n${SPEC}`;
const spec = { command: ['node', 'é.js'], env: [{ name: 'MODE', value: 'on' }] };
const asItem = (text: string) => text.trimEnd().replaceAll(/^/gm, '  ').replace(' ', '-');

const STORED = `${HEAD}metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"kind":"McpServer"}
  creationTimestamp: 2027-01-02T09:30:00Z
  generation: 1
  name: notes
  namespace: cortex
  resourceVersion: "812"
  uid: 0b6f6c3e-52a1-4f0e-9a54-0d1f3c1c7e11
${SPEC}  timeout: 5m
status:
  conditions:
  - {lastTransitionTime: "2027-01-02T09:30:02Z", message: "", reason: Ready, status: "True", type: Ready}
  observedGeneration: 1
`;

async function read(files: Record<string, string | Buffer>) {
  const folder = folderWith(files);
  const { servers, faults } = await readResources([folder]);
  return {
    servers: servers.map(({ resource }) => [resource.metadata.name, resource.spec]),
    faults: faults.map((fault) => formatFault(fault).replaceAll(`${folder}/`, '')),
  };
}

test.for([
  ['a BOM', `\uFEFF${CLEAN}`],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['empty documents and comments', `---\n# none\n---\n${CLEAN}---\n\n...\n`],
  [
    'anchors and a merge',
    CLEAN.replace('spec:\n  command: [node, é.js]', 'spec:\n  <<: {command: [&n node, é.js]}')
      .replace('notes', 'notes\n  labels: {a: &v "on"}')
      .replace('value: "on"', 'value: *v'),
  ],
  ['a field with no value', `${CLEAN}  args:\n`],
  ['a List', `apiVersion: v1\nkind: List\nitems:\n${asItem(CLEAN)}\n`],
  ['kubectl get -o yaml', `apiVersion: v1\nitems:\n${asItem(STORED)}\nkind: List\nmetadata:\n  resourceVersion: ""\n`],
  [
    'JSON with tabs',
    JSON.stringify(
      { apiVersion: 'cortex.dev/v1alpha1', kind: 'McpServer', metadata: { name: 'notes' }, spec },
      null,
      '\t',
    ),
  ],
] as const)('a file with %s reads as the clean one', async ([, text]) => {
  const clean = await read({ 'a.yaml': CLEAN });
  expect(clean).toMatchObject({ servers: [['notes', spec]], faults: [] });
  expect(await read({ 'a.yaml': text })).toEqual(clean);
});

test.for([
  ['UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'), /^a\.yaml: it is not UTF-8/],
  ['a tab', CLEAN.replace('  name', '\tname'), /^a\.yaml:4: Tabs are not allowed/],
  ['two objects with no --- between', CLEAN + CLEAN, /^a\.yaml:10: .*must be unique/],
  ['an unquoted on', CLEAN.replace('"on"', 'on'), /^a\.yaml:9: .*put it in quotes/],
  ['an unquoted @', CLEAN.replace('é.js', '@scope/a'), /^a\.yaml:6: .*reserved character @/],
  ['a misspelt kind', CLEAN.replace('McpServer', 'MCPServer'), /^a\.yaml:2: .*did you mean "McpServer"/],
  ['no kind', CLEAN.replace('kind', 'Kind'), /kind: is required/],
  ['a Markdown fence', `\`\`\`yaml\n${CLEAN}\`\`\``, /^a\.yaml:1: .*Markdown fence/],
  ['no-break spaces', CLEAN.replaceAll(': ', ':\u00A0'), /^a\.yaml:1: .*no-break space/],
  ['a quoted number', `${CLEAN}  port: "80"\n`, /^a\.yaml:10: .*no quotes/],
  ['a name with a capital', CLEAN.replace('notes', 'Notes'), /^a\.yaml:4: .*metadata\.name must start with/],
  ['a bare list', asItem(CLEAN), /no bare list/],
  ['an alias with no anchor', CLEAN.replace('"on"', '*none'), /alias/],
  ['an alias inside its own anchor', CLEAN.replace('spec:', 'spec: &all').replace('"on"', '*all'), /alias/],
  ['a fault inside a List', `kind: List\nitems:\n${asItem(CLEAN.replace('value', 'valeu'))}`, /^a\.yaml:11: /],
] as const)('a file with %s gets a message that names the cause', async ([, text, said]) => {
  expect(await read({ 'a.yaml': text })).toEqual({ servers: [], faults: [expect.stringMatching(said)] });
});

test("a folder is read at any depth, without editors' leftovers, and a name used twice is reported", async () => {
  const { faults } = await read({ 'a.yaml': CLEAN, '.#a.yaml': '{', 'a.yaml~': '{', 'deep/b.YML': CLEAN });
  expect(faults).toEqual(['deep/b.YML:4: McpServer notes: metadata.name: is also used at a.yaml:1']);
});

test('a path that does not exist is named', async () => {
  const file = join(folderWith({}), 'absent.yaml');
  expect((await readResources([file])).faults).toEqual([{ file, message: 'no such file or folder' }]);
});

test('a broken link is named, and not the folder that holds it', async () => {
  const folder = folderWith({});
  const file = join(folder, 'link.yaml');
  symlinkSync('absent.yaml', file);
  expect((await readResources([folder])).faults).toEqual([{ file, message: 'no such file or folder' }]);
});

test('any text that is printed reads back the same, whatever the line ends', async () => {
  const word = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom('on', 'y', '010', '1:30', '2027-01-02', '~', '<<', 'a\n b\n'),
  );
  const property = fc.property(fc.array(fc.array(word)), fc.constantFrom('\n', '\r\n'), (lists, end) => {
    const objects = lists.map((words) => ({ words }));
    const { objects: found } = readDocuments({ file: '-', text: yamlStream(objects).replaceAll('\n', end) });
    expect(found.map(({ object }) => object)).toEqual(objects);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('no damage to a file makes the reader throw', async () => {
  const property = fc.property(fc.nat(STORED.length), fc.nat(8), fc.string({ maxLength: 3 }), (at, cut, put) => {
    const { objects, faults } = readDocuments({ file: '-', text: STORED.slice(0, at) + put + STORED.slice(at + cut) });
    expect(objects.length + faults.length).toBeGreaterThan(0);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
