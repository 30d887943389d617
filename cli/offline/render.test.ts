import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { cortex } from '../../testing/command.ts';

const SERVER = `apiVersion: cortex.dev/v1alpha1
kind: McpServer
metadata: {name: notes, namespace: tools}
spec: {command: [npx, notes]}
`;
const SETTINGS = `apiVersion: v1
kind: ConfigMap
metadata: {name: cortex-settings, namespace: tools}
data: {host: tools.example.com, nodeImage: 'node:own'}
`;
const operator = `apiVersion: apps/v1
kind: Deployment
metadata: {name: cortex-operator, namespace: tools}
spec: {template: {spec: {containers: [{name: operator, image: 'cortex:promoted'}]}}}
`;

const render = (input: string, ...flags: string[]) => cortex(['render', '-f', '-', ...flags], { input });
const objectsIn = ({ stdout }) => parseAllDocuments(stdout).map((document) => document.toJS());
const podOf = (objects) => objects.find(({ kind }) => kind === 'Deployment').spec.template.spec;

test("render prints a server's children, by the settings and the operator's image among the files", () => {
  const objects = objectsIn(render([SERVER, SETTINGS, operator].join('---\n')));
  const own = objects.filter(({ metadata }) => metadata.name === 'mcp-notes' && metadata.namespace === 'tools');
  expect(own.map(({ kind }) => kind)).toEqual(['NetworkPolicy', 'Service', 'Deployment', 'IngressRoute']);
  expect(own.at(-1).spec.routes[0].match).toContain('tools.example.com');
  expect(podOf(own)).toMatchObject({
    initContainers: [{ image: 'cortex:promoted' }],
    containers: [{ image: 'node:own' }],
  });
});

test("--image sets the adapter's image", () => {
  expect(podOf(objectsIn(render(SERVER, '--image', 'cortex:given'))).initContainers[0].image).toBe('cortex:given');
});

test("the output is the same at every run, and holds nothing made from the install's key", () => {
  const first = render(SERVER);
  expect(render(SERVER)).toEqual(first);
  expect(podOf(objectsIn(first)).containers[0].command.join(' ')).toContain('--token-sha256 made-in-the-cluster');
});

test('with a fault, render prints nothing', () => {
  expect(render(SERVER.replace('command', 'comand'))).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('-:4: McpServer notes: spec.comand: unknown field'),
  });
});

test("render prints an agent's volume, pod and policy, and no Secret", () => {
  const spec = "{agent: copilot, git: {url: 'https://git.example.com/a.git', secretRef: {name: elsewhere}}}";
  const input = `apiVersion: cortex.dev/v1alpha1\nkind: AgentWorkspace\nmetadata: {name: a}\nspec: ${spec}`;
  const own = objectsIn(render(input)).filter(({ metadata }) => metadata.name.startsWith('ws-a'));
  expect(own.map(({ kind }) => kind)).toEqual(['NetworkPolicy', 'PersistentVolumeClaim', 'Deployment']);
});
