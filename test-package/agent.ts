// Has Gemini CLI call one tool for a scripted model, and prints what the model is given. It runs with only loopback.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { startModel } from '../testing/servers/model.ts';

const model = await startModel(process.argv[2] ?? '', {});
const env = {
  ...process.env,
  GEMINI_API_KEY: 'scripted',
  GEMINI_CLI_TRUST_WORKSPACE: 'true',
  GEMINI_CLI_NO_RELAUNCH: 'true',
  GOOGLE_GEMINI_BASE_URL: model.url,
};
const gemini = join(import.meta.dirname, '../node_modules/.bin/gemini');
const running = promisify(execFile)(gemini, ['-m', 'gemini-2.5-flash', '--yolo', '-p', 'Call the tool.'], { env });
running.child.stdin?.end();
await running;
process.stdout.write(JSON.stringify(model.shown.result), () => process.exit(0));
