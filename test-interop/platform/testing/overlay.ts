// Builds an overlay for the local node. A program that it lacks gets a stand-in.
import { kustomize, type Overlay } from '../../../scripts/chart/programs.ts';
import { imageTag } from '../../../test-e2e/harness/environment.ts';
import { images, type Stored } from '../../../test-e2e/harness/index.ts';
import { loadImage } from './images.ts';

const OF_SUITE = {
  cortex: images.cortex,
  'registry.example.com/cortex': images.cortex,
  mongo: images.mongodb,
  traefik: imageTag('traefik'),
  'mcr.microsoft.com/playwright/mcp': imageTag('playwright'),
};

/** Listens on the ports that it is given, keeps each body that is posted, and answers a GET with all of them. */
const STAND_IN = `
  const bodies = [];
  for (const port of process.argv.slice(1)) require('node:http').createServer(async (request, response) => {
    if (request.method === 'GET') return response.end(Buffer.concat(request.url === '/bodies' ? bodies : []));
    const body = await require('node:stream/consumers').buffer(request);
    bodies.push(request.headers['content-encoding'] === 'gzip' ? require('node:zlib').gunzipSync(body) : body);
    response.end();
  }).listen(Number(port));
  process.on('SIGTERM', () => process.exit());
  setInterval(() => {}, 60_000);`;

const repositoryOf = (image: string) => image.replace(/:[^:]*$/, '');

function standIn(container: Stored, service: Stored): void {
  const ports = [...(service?.spec.ports ?? []).map(({ port }) => port), container.readinessProbe?.httpGet?.port];
  const named = (container.ports ?? []).map(({ containerPort }) => containerPort);
  const numbers = new Set([...ports, ...named].filter(Number.isInteger));
  Object.assign(container, { image: images.node, command: ['node', '-e', STAND_IN], args: [...numbers].map(String) });
}

/** From an image's repository to the program in .tools/interop that it holds. */
type Programs = Record<string, string>;

async function adaptPod({ containers, initContainers = [] }: Stored, service: Stored, programs: Programs) {
  for (const container of containers) {
    const repository = repositoryOf(container.image);
    if (repository in OF_SUITE) container.image = OF_SUITE[repository];
    else if (repository in programs) await loadImage(container.image, programs[repository]!);
    else standIn(container, service);
  }
  // Grafana's own init container needs only a shell.
  for (const container of initContainers) container.image = OF_SUITE[repositoryOf(container.image)] ?? images.node;
}

export async function buildForNode(overlay: Overlay, programs: Programs = {}): Promise<Stored[]> {
  const objects = kustomize<Stored>(overlay);
  for (const { kind, metadata, spec, data } of objects) {
    if (metadata.name === 'cortex-settings') data.nodeImage = images.node;
    if (kind === 'McpServer' && spec.image) spec.image = OF_SUITE[repositoryOf(spec.image)];
    const service = objects.find((one) => one.kind === 'Service' && one.metadata.name === metadata.name);
    if (spec?.template) await adaptPod(spec.template.spec, service, programs);
  }
  return objects;
}
