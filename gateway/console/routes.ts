// The console's pages and API. Each path has a fixed name, so a server that is named `console` keeps its own.
import { join } from 'node:path';
import files from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import type { Gateway } from '../gateway.ts';
import { serveApi, type ConsoleOptions } from './api.ts';
import { API_PATH, CONSOLE_PATH } from './shapes.ts';

/** The build puts the web app's files beside the bundle. */
const FOLDER = join(import.meta.dirname, 'console-web');

const PAGE_HEADERS = {
  'content-security-policy': "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
};

export async function serveConsole(root: FastifyInstance, gateway: Gateway, options: ConsoleOptions): Promise<void> {
  await root.register(async (app) => {
    app.addHook('onRequest', async (_request, reply) => void reply.headers(PAGE_HEADERS));
    await app.register(files, {
      root: join(FOLDER, 'assets'),
      prefix: `${CONSOLE_PATH}assets/`,
      immutable: true,
      maxAge: '30d',
    });
    app.get(CONSOLE_PATH, (_request, reply) => reply.sendFile('index.html', FOLDER, { immutable: false, maxAge: 0 }));
    app.get(`${CONSOLE_PATH}login`, (request, reply) => gateway.browserLogin.begin(request, reply, CONSOLE_PATH));
    await app.register(async (api) => serveApi(api, gateway, options), { prefix: API_PATH });
  });
}
