// Runs Helm and kustomize, which scripts/ensure-helm installs.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempDisposableSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, relative } from 'node:path';
import { parseAllDocuments } from 'yaml';
import type { Manifest } from '../../kube/objects.ts';

const ROOT = join(import.meta.dirname, '../..');
export const CHART = join(ROOT, 'manifests/chart');
export const PATH = [join(ROOT, '.tools/chart/bin'), process.env.PATH].join(delimiter);

/** Where they are missing, `make` says that the chart is left out. */
export const hasChartPrograms = ['helm', 'kustomize'].every(
  (program) => spawnSync('sh', ['-c', 'command -v "$0"', program], { env: { PATH } }).status === 0,
);

/** Kubernetes and Helm read YAML 1.1, where `on` is a boolean. */
export const YAML_OPTIONS = { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false } as const;

export function objectsFrom<T = Manifest>(program: 'helm' | 'kustomize', args: string[], input?: string): T[] {
  const text = execFileSync(program, args, { input, env: { ...process.env, PATH }, encoding: 'utf8', stdio: 'pipe' });
  return parseAllDocuments(text, YAML_OPTIONS).flatMap((document) => (document.toJS() as T | null) ?? []);
}

export interface Overlay {
  /** Folders under manifests/, like `components`. */
  resources: string[];
  components?: string[];
  namespace?: string;
}

export function kustomize<T = Manifest>({ resources, components = [], namespace }: Overlay): T[] {
  using folder = mkdtempDisposableSync(join(realpathSync(tmpdir()), 'cortex-chart-'));
  const paths = (names: string[]): string[] =>
    names.map((name) => relative(folder.path, join(ROOT, 'manifests', name)));
  const overlay = { namespace, resources: paths(resources), components: paths(components) };
  writeFileSync(join(folder.path, 'kustomization.yaml'), JSON.stringify(overlay));
  return objectsFrom('kustomize', ['build', folder.path]);
}
