// A transport whose server is the test itself, so that the test decides the order of every message.
import type { Loose } from '../../../testing/clients.ts';
import { ownCall, type Call } from '../../protocol/call.ts';
import { Connection } from '../session/connection.ts';
import { Session } from '../session/session.ts';

/** A legacy connection. `sent` holds what it has written, and `say` delivers a server's message to it. */
export function scriptedConnection({
  owner = undefined as string | undefined,
  kind = 'stdio',
  onSend = (() => {}) as (message: Loose) => void,
} = {}) {
  const sent: Loose[] = [];
  const transport = {
    kind,
    stateful: true,
    send({ body }) {
      const message = JSON.parse(body.toString());
      sent.push(message);
      queueMicrotask(() => onSend(message));
      return {};
    },
    close: async () => {},
  };
  const connection = new Connection(() => transport as never, owner);
  connection.version = '2025-11-25';
  const say = (message: object | string, origin?: number) =>
    connection.message(
      Buffer.from(typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', ...message })),
      origin,
    );
  return { connection, sent, say };
}

export function scriptedSession(options: Parameters<typeof scriptedConnection>[0] = {}) {
  const scripted = scriptedConnection(options);
  const description = { protocolVersion: '2025-11-25', serverInfo: {}, capabilities: { tools: {}, prompts: {} } };
  return { ...scripted, session: new Session(scripted.connection, description) };
}

export const toolCall = (rest: Partial<Call> = {}): Call => ownCall('tools/call', { name: 'act' }, rest);
