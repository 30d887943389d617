// The SDKs' clients, each of which plays a server's script in a process of its own.
import { readdirSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expectedTranscript, federatedStep } from './documented.ts';
import { here, installed, PROJECT, PYTHON } from './places.ts';
import { run, type Player } from './play.ts';
import type { Job, Step, Transcript } from './script.ts';
import type { Server } from './servers.ts';

const ANSWERS = {
  'elicitation/create': { action: 'accept', content: { name: 'Ada' } },
  'sampling/createMessage': { role: 'assistant', model: 'scripted', content: { type: 'text', text: 'Tea' } },
  'roots/list': { roots: [{ uri: pathToFileURL(PROJECT).href, name: 'project' }] },
};
const EXTENSIONS = { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } };
const HEARD = ['elicitation/create', 'sampling/createMessage', 'notifications/progress', 'notifications/message'];

const labelOf = ({ method, params }: Step, index: number) =>
  [`${index + 1}.`, method, params.name ?? params.uri].join(' ').trim();

function client(name: string, command: string[], has: Step['needs'][] = []): Player<Transcript> {
  const stepsOf = (server: Server) => server.steps.filter(({ needs }) => !needs || has.includes(needs));
  return {
    name,
    takes: () => true,

    async play(server, target, route) {
      const steps = stepsOf(server).map((step) => (route === '/mcp' ? federatedStep(server.name, step) : step));
      const warmUp = (route === 'direct' && server.warmUp) || [];
      const job: Job = { target, extensions: EXTENSIONS, answers: ANSWERS, steps: [...warmUp, ...steps] };
      const transcript: Transcript = JSON.parse(await run([...command, JSON.stringify(job)]));
      transcript.outcomes.splice(0, warmUp.length);
      for (const [index, step] of steps.entries()) {
        const outcome = transcript.outcomes[index]!;
        if (route === 'direct' && !step.mayFail && (outcome.error || outcome.result?.isError)) {
          throw new Error(`${labelOf(step, index)} gave ${JSON.stringify(outcome)}`);
        }
      }
      return { ...transcript, files: readdirSync(PROJECT).sort() };
    },

    expected: expectedTranscript,

    parts: ({ capabilities, instructions, files, outcomes, heard }, server) => ({
      capabilities,
      instructions,
      files,
      ...Object.fromEntries(stepsOf(server).map((step, index) => [labelOf(step, index), outcomes[index]])),
      ...Object.groupBy(
        heard.filter(({ method }) => HEARD.includes(method)),
        ({ method }) => method,
      ),
    }),
  };
}

export const CLIENTS = [
  client('ts1', [process.execPath, here('client.ts'), 'v1'], ['tasks', 'session']),
  client('ts2', [process.execPath, here('client.ts'), 'legacy'], ['session']),
  client('ts2-auto', [process.execPath, here('client.ts'), 'auto']),
  client('py', [PYTHON, here('python/client.py')]),
  client('go', [installed('bin/client')]),
];
