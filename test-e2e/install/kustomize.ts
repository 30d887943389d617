// Installs Cortex as a user would: an overlay on the repository's manifests, and `kubectl apply -k`.
import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import * as harness from '../harness/index.ts';
import { repository } from '../harness/paths.ts';
import { namespaceOf, type Namespace } from './namespace.ts';
import { configMap } from './resources.ts';

export const NAMESPACE = 'cortex';

export interface InstallOptions {
  namespace?: string;
  image?: string;
  settings?: Record<string, unknown>;
  cluster?: harness.Client;
}

/** An entry of a kustomization's `images`. */
export function imageEntry(name: string, image: string) {
  const [, newName, newTag] = /^(.*):([^:]*)$/.exec(image)!;
  return { name, newName, newTag };
}

function overlay(folder: string, { namespace = NAMESPACE, image = harness.images.cortex, settings }: InstallOptions) {
  // The stock image cannot be pulled here. All else is left at its default, on a cluster that enforces policies.
  const values = Object.entries({ nodeImage: harness.images.node, ...settings });
  const patch = configMap(
    'cortex-settings',
    Object.fromEntries(values.map(([key, value]) => [key, JSON.stringify(value)])),
  );
  return {
    namespace,
    resources: [relative(folder, repository)],
    images: [imageEntry('cortex', image)],
    patches: [{ target: { kind: 'ConfigMap', name: 'cortex-settings' }, patch: JSON.stringify(patch) }],
  };
}

export async function runOnOverlay(verb: 'apply' | 'delete', options: InstallOptions): Promise<void> {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'cortex-overlay-'));
  await writeFile(join(folder.path, 'kustomization.yaml'), JSON.stringify(overlay(folder.path, options)));
  await (options.cluster ?? harness).kubectl([verb, '--kustomize', folder.path, '--wait=false']);
}

/** Applies the manifests, and waits for nothing. */
export async function applyManifests(options: InstallOptions = {}): Promise<Namespace> {
  const { cluster = harness, namespace = NAMESPACE } = options;
  await cluster.kubectl(['apply', '--kustomize', join(repository, 'manifests/cluster')]);
  await runOnOverlay('apply', options);
  await cluster.kubectl([
    'wait',
    '--for=condition=Established',
    'crd/mcpservers.cortex.dev',
    'crd/agentworkspaces.cortex.dev',
  ]);
  return namespaceOf(namespace, cluster);
}

/** Installs or upgrades, and resolves when the operator and the gateway have rolled out. */
export async function install(options: InstallOptions = {}): Promise<Namespace> {
  const namespace = await applyManifests(options);
  await Promise.all([namespace.rolledOut('cortex-operator'), namespace.rolledOut('agentgateway')]);
  return namespace;
}

/** The install that the test files share. The first to run makes it, and each removes its own resources. */
export function sharedInstall(): Namespace {
  const namespace = namespaceOf(NAMESPACE);
  beforeAll(async () => {
    if (!(await namespace.exists('deployment/agentgateway'))) await install();
  });
  afterAll(() => namespace.clear());
  return namespace;
}
