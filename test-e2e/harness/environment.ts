// What a provider tells the suite. It travels as variables, so that a script under `--exec` can read it too.

export type ImageName =
  | 'cortex'
  | 'cortexNext'
  | 'released'
  | 'node'
  | 'servers'
  | 'bare'
  | 'agent'
  | 'codex'
  | 'registry'
  | 'playwright'
  | 'mongodb'
  | 'uv'
  | 'traefik'
  | 'pause';
export type ImageTags = Partial<Record<ImageName, string>>;

export interface Cluster {
  provider: 'kind' | 'local';
  kubeconfig: string;
  ingress: string;
}

const variableOf = (image: string) => `E2E_IMAGE_${image.replace(/[A-Z]/g, '_$&').toUpperCase()}`;

export function publishImages(tags: ImageTags): void {
  for (const [name, tag] of Object.entries(tags)) process.env[variableOf(name)] = tag;
}

export function publishCluster({ provider, kubeconfig, ingress }: Cluster): void {
  Object.assign(process.env, {
    KUBECONFIG: kubeconfig,
    E2E_KUBECONFIG: kubeconfig,
    E2E_PROVIDER: provider,
    E2E_INGRESS: ingress,
  });
}

export function published(variable: string): string {
  const value = process.env[variable];
  if (!value) throw new Error(`${variable} is not set: start these tests with test-e2e/run`);
  return value;
}

export const imageTag = (name: ImageName) => published(variableOf(name));

/** Set by `--ipv6`: the node, pods and Services have no IPv4 address. */
export const overIpv6 = () => process.env.E2E_IPV6 === 'true';
