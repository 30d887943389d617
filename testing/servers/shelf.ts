// What library.ts offers, and the spec that runs it.
import { join } from 'node:path';

export const tool = (name: string, description = 'A tool.') => ({ name, description, inputSchema: { type: 'object' } });

export const SHELF = {
  serverInfo: { name: 'library', version: '1' },
  instructions: 'Be quiet.',
  tools: [tool('act'), tool('big')],
  prompts: [{ name: 'greet' }, { name: 'leak' }],
  resources: ['file:///docs/a.md', 'file:///docs/private/b.md', 'file:///key.pem'].map((uri) => ({ uri, name: uri })),
  resourceTemplates: ['file:///docs/open/{path}', 'file:///{path}', 'db://{table}'].map((uriTemplate) => ({
    uriTemplate,
    name: uriTemplate,
  })),
};

export const library = (changes: object = {}) => ({
  command: [process.execPath, join(import.meta.dirname, 'library.ts'), JSON.stringify({ ...SHELF, ...changes })],
});
