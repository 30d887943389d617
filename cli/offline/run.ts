// `cortex validate` and `cortex render`. Each namespace among the files is an install of its own.
import { randomUUID } from 'node:crypto';
import manifest from '../../package.json' with { type: 'json' };
import { isObject, type JsonObject } from '../../json/exact.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { OPERATOR_NAME } from '../../operator/render/pod.ts';
import { yamlStream, type Located } from '../files/documents.ts';
import { formatFault, type Fault } from '../files/fault.ts';
import { nameOf, readObjects } from '../files/read.ts';
import { review, type Review } from './review.ts';

interface Arguments {
  file: string[];
  namespace: string;
  restricted: boolean;
}
export type ValidateArguments = Arguments & { output: 'text' | 'json' };
export type RenderArguments = Arguments & { image?: string };

const isOperator = ({ name }: JsonObject): boolean => name === 'operator';

function operatorImage(objects: Located[]): string | undefined {
  const { object } =
    objects.find((one) => one.object.kind === 'Deployment' && nameOf(one.object) === OPERATOR_NAME) ?? {};
  const containers = objectAt(objectAt(objectAt(object, 'spec'), 'template'), 'spec')?.containers;
  const image = [containers].flat().filter(isObject).find(isOperator)?.image;
  return typeof image === 'string' ? image : undefined;
}

export function reviewAll(objects: Located[], options: Omit<RenderArguments, 'file'>): Review[] {
  const namespaceOf = ({ object }: Located): string => {
    const given = objectAt(object, 'metadata')?.namespace;
    return typeof given === 'string' && given ? given : options.namespace;
  };
  return [...Map.groupBy(objects, namespaceOf)].map(([namespace, own]) => {
    const image = (setting?: string): string =>
      options.image ?? setting ?? operatorImage(own) ?? `cortex:${manifest.version}`;
    return review(own, { namespace, key: randomUUID(), image, restricted: options.restricted });
  });
}

async function examine(options: RenderArguments): Promise<{ objects: Located[]; reviews: Review[]; faults: Fault[] }> {
  const { objects, faults } = await readObjects(options.file);
  const reviews = reviewAll(objects, options);
  faults.push(...reviews.flatMap((one) => one.faults));
  // A pipe from a `kustomize build` that failed must not pass.
  if (faults.length === 0 && !objects.some(({ object }) => object.kind)) {
    const suggestion = objects.length > 0 ? "for a client's mcp.json, run cortex import" : undefined;
    faults.push({ file: options.file.join(', '), message: 'there is no Kubernetes object', suggestion });
  }
  faults.sort((a, b) => a.file.localeCompare(b.file) || (a.line ?? 0) - (b.line ?? 0));
  return { objects, reviews, faults };
}

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export async function runValidate(options: ValidateArguments): Promise<void> {
  const { reviews, faults } = await examine(options);
  const servers = reviews.flatMap(({ resources }) => resources.servers).length;
  const workspaces = reviews.flatMap(({ resources }) => resources.workspaces).length;
  const valid = faults.length === 0;
  const summary = valid
    ? `No faults in ${counted(servers, 'McpServer')} and ${counted(workspaces, 'AgentWorkspace')}.`
    : `${counted(faults.length, 'fault')}.`;
  const text = [...faults.map(formatFault), summary].join('\n');
  console.log(options.output === 'json' ? JSON.stringify({ valid, faults }, null, 2) : text);
  if (!valid) process.exitCode = 1;
}

/** Masks what differs between two renderings, because that comes from the install's key, which only the cluster has. */
function masked(one: unknown, other: unknown): unknown {
  if (Array.isArray(one) && Array.isArray(other)) return one.map((item, at) => masked(item, other[at]));
  if (!isObject(one) || !isObject(other)) return one === other ? one : 'made-in-the-cluster';
  return Object.fromEntries(Object.entries(one).map(([key, field]) => [key, masked(field, other[key])]));
}

function childrenOf(reviews: Review[]): object[] {
  return reviews
    .filter(({ resources }) => resources.servers.length + resources.workspaces.length > 0)
    .flatMap(({ namespace, children }) =>
      children.map((child) => ({ ...child, metadata: { ...child.metadata, namespace } })),
    );
}

export async function runRender(options: RenderArguments): Promise<void> {
  const { objects, reviews, faults } = await examine(options);
  if (faults.length > 0) throw new Error(`the files have faults:\n${faults.map(formatFault).join('\n')}`);
  process.stdout.write(yamlStream(masked(childrenOf(reviews), childrenOf(reviewAll(objects, options))) as object[]));
}
