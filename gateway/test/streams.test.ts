import { IncomingMessage, ServerResponse } from 'node:http';
import { Socket } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { LIMITS } from '../../mcp/protocol/limits.ts';
import type { Caller } from '../../mcp/server/caller.ts';
import { InFlight } from '../../mcp/server/http/in-flight.ts';
import { QUOTA_HOLDER } from '../../routes/callers.ts';

test('streams past the limit of a workspace, or of all, are refused until one closes', () => {
  const [inFlight, socket] = [new InFlight(QUOTA_HOLDER), new Socket()];
  onTestFinished(() => inFlight.close());
  function open(workspace: string) {
    const response = new ServerResponse(new IncomingMessage(socket));
    inFlight.keepOpen(inFlight.writer({ quotaKey: workspace } as Caller, response, {}), () => {});
    return response;
  }
  const fill = (workspace: string) => Array.from({ length: LIMITS.streams.each }, () => open(workspace));

  const [first] = fill('a');
  expect(() => open('a')).toThrow('This workspace is at its limit of 10000 open streams');
  fill('b');
  first!.emit('close');
  expect(open('a')).toBeInstanceOf(ServerResponse);

  // Two busy workspaces leave a third its light share.
  for (let streams = 0; streams < 312; streams++) open('c');
  expect(() => open('c')).toThrow('Cortex is at its limit of 20000 open streams');
  expect(open('d')).toBeInstanceOf(ServerResponse);
});
