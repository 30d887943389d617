// Writes the files that come from the schemas and the manifests. With --check, fails when one is out of date.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { stringify } from 'yaml';
import { agentWorkspaceKind } from '../crds/agent-workspace.ts';
import { customResourceDefinition, openApiSchema } from '../crds/definition.ts';
import { mcpServerKind } from '../crds/mcp-server.ts';
import { fieldTable, referencePage } from '../crds/reference.ts';
import { sealedRecordDefinition } from '../crds/sealed-record.ts';
import { SETTINGS_NAME, settingsSchema } from '../operator/install/settings.ts';
import { chartFiles } from './chart/files.ts';
import { hasChartPrograms } from './chart/programs.ts';

const NOTICE = 'Written by `make generate`. Edit the schema instead.';
const files = new Map<string, string>();

for (const kind of [mcpServerKind, agentWorkspaceKind]) {
  const crd = stringify(customResourceDefinition(kind), { lineWidth: 0, aliasDuplicateObjects: false });
  files.set(`manifests/cluster/crds/${kind.plural}.yaml`, `# ${NOTICE}\n${crd}`);
  const page = referencePage(kind.kind, openApiSchema(kind.schema));
  files.set(`docs/reference/${kind.kind.toLowerCase()}.md`, `<!-- ${NOTICE} -->\n\n${page}`);
}

files.set(
  'manifests/cluster/crds/sealedrecords.yaml',
  `# ${NOTICE}\n${stringify(sealedRecordDefinition, { lineWidth: 0 })}`,
);

const settings = [
  `<!-- ${NOTICE} -->`,
  '# Settings',
  `Each is a key of the ConfigMap \`${SETTINGS_NAME}\`, and its value is YAML. A change takes effect at once. While one is invalid, the last valid settings stay in force, and an event on the ConfigMap says what is wrong.`,
  fieldTable(openApiSchema(settingsSchema)),
];
files.set('docs/reference/settings.md', `${settings.join('\n\n')}\n`);

function write(texts: Map<string, string>): void {
  for (const [path, text] of texts) {
    if (existsSync(path) && readFileSync(path, 'utf8') === text) continue;
    if (process.argv.includes('--check')) {
      console.error(`${path} is out of date: run make generate`);
      process.exitCode = 1;
      continue;
    }
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}

write(files);
// The chart is built from the manifests, so it comes after the CRDs.
if (hasChartPrograms) write(chartFiles());
