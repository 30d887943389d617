// The gateways that are not written for Node. bench/peers/install installs the two from PyPI.
import { randomBytes, randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { SignJWT } from 'jose';
import { until } from '../rig/processes.ts';
import type { Subject } from './measure.ts';
import { subjectOf } from './subjects.ts';

const pythonOf = (peer: string): string => resolve(`.tools/bench/${peer}/bin/python`);

export function fastMcp(upstream: string): Promise<Subject> {
  const program = (port: string): string =>
    `from fastmcp.server import create_proxy; create_proxy("${upstream}/mcp").run("http", port=${port}, log_level="error", show_banner=False)`;
  return subjectOf("FastMCP's proxy", (port) => [pythonOf('fastmcp'), '-c', program(port)], {
    env: { FASTMCP_LOG_LEVEL: 'ERROR', FASTMCP_CHECK_FOR_UPDATES: 'off' },
  });
}

export async function contextForge(upstream: string): Promise<Subject> {
  const [key, email] = [randomBytes(32).toString('base64url'), 'admin@example.com'];
  const password = `Aa1!${randomBytes(18).toString('base64url')}`;
  const claims = {
    sub: email,
    iss: 'mcpgateway',
    aud: 'mcpgateway-api',
    jti: randomUUID(),
    is_admin: true,
    teams: null,
  };
  const token = new SignJWT(claims).setExpirationTime('1h').setProtectedHeader({ alg: 'HS256' });
  const headers = { authorization: `Bearer ${await token.sign(Buffer.from(key))}` };
  const env = {
    JWT_SECRET_KEY: key,
    AUTH_ENCRYPTION_SECRET: randomBytes(32).toString('base64url'),
    PLATFORM_ADMIN_PASSWORD: password,
    DEFAULT_USER_PASSWORD: password,
    BASIC_AUTH_PASSWORD: password,
    DATABASE_URL: `sqlite:////run/contextforge-${randomUUID()}.db`,
    SSRF_ALLOW_LOCALHOST: 'true',
    RATE_LIMITING_ENABLED: 'false',
  };
  const register = (port: string): Promise<unknown> =>
    until('ContextForge', async () => {
      const body = JSON.stringify({ name: 'bench', url: `${upstream}/mcp`, transport: 'STREAMABLEHTTP' });
      const request = { method: 'POST', headers: { ...headers, 'content-type': 'application/json' }, body };
      return (await fetch(`http://127.0.0.1:${port}/gateways`, request)).ok;
    });
  const command = (port: string): string[] => {
    void register(port);
    return [pythonOf('contextforge'), '-m', 'mcpgateway.cli', '--port', port, '--no-access-log'];
  };
  return subjectOf('ContextForge', command, { env, headers, prefix: 'bench-' });
}
