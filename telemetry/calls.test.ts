import { stripVTControlCharacters } from 'node:util';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { CallRecord, type CallStart } from './calls.ts';
import { prometheusText } from './metrics.ts';
import { prettyLine } from './pretty.ts';

function recording(audit = true) {
  const lines = [];
  const log = pino({ base: undefined, timestamp: false }, { write: (line) => lines.push(JSON.parse(line)) });
  return { lines, recorder: { begin: (call: CallStart) => new CallRecord({ log, audit }, call) } };
}

const counts = async (containing: string) =>
  (await prometheusText()).split('\n').filter((line) => line.includes('_count{') && line.includes(containing));

test('a denied call leaves one audit line and one observation, and none for the server', async () => {
  const { recorder, lines } = recording();
  const traceparent = `00-${'1'.repeat(32)}-${'2'.repeat(16)}-01`;
  const record = recorder.begin({ method: 'tools/call', workspace: 'alice', traceparent });
  record.resolved({ server: 'files', name: 'remove' });
  record.decided('denied', 'deny[2]');
  record.end({ outcome: 'denied' });
  record.end({ outcome: 'cancelled' });

  expect(lines).toMatchObject([
    {
      workspace: 'alice',
      server: 'files',
      tool: 'remove',
      decision: 'denied',
      by: 'deny[2]',
      outcome: 'denied',
      durationMs: expect.any(Number),
      traceId: '1'.repeat(32),
    },
  ]);
  expect(await counts('remove')).toEqual([
    'mcp_server_operation_duration_seconds_count{mcp_method_name="tools/call",cortex_server="files",gen_ai_tool_name="remove",error_type="denied",cortex_workspace="alice",cortex_decision="denied"} 1',
  ]);
});

test('no caller can mint a label, or put its own text in the audit line', async () => {
  const { recorder, lines } = recording();
  for (let n = 0; n < 50; n++) {
    const minted = `minted-${n}`;
    const call = { workspace: 'mallory', traceparent: minted, protocolVersion: minted, requestId: minted };
    recorder.begin({ ...call, method: minted }).end({ outcome: 'error', errorType: n });
    const read = recorder.begin({ ...call, method: 'resources/read' });
    read.resolved({ server: 'docs', name: `file:///${minted}` });
    read.end({ outcome: 'ok' });
  }
  expect(await counts('mallory')).toHaveLength(2);
  expect((await prometheusText()) + JSON.stringify(lines)).not.toContain('minted');
});

test("an adapter's record has no audit line, and series that name no server", async () => {
  const { recorder, lines } = recording(false);
  const record = recorder.begin({ method: 'prompts/get', workspace: 'alice' });
  record.resolved({ server: 'docs', name: 'greet' });
  record.dispatch('stdio');
  record.end({ outcome: 'ok' });
  expect(lines).toEqual([]);
  expect(await counts('greet')).toEqual(
    ['server', 'client'].map(
      (side) =>
        `mcp_${side}_operation_duration_seconds_count{mcp_method_name="prompts/get",gen_ai_prompt_name="greet"} 1`,
    ),
  );
});

test('for people, an entry is one short line that its fields cannot break', () => {
  const shown = (fields: object) =>
    stripVTControlCharacters(prettyLine({ level: 'info', time: '2027-01-02T03:04:05', component: 'dev', ...fields }));
  const call = { msg: 'call', workspace: 'me', server: 'files', method: 'tools/call', tool: 'read', durationMs: 1.5 };
  expect(shown({ ...call, decision: 'allowed', outcome: 'ok' })).toBe('03:04:05 me → files read ok 1.5 ms\n');
  expect(shown({ ...call, decision: 'denied', by: 'deny[0]', outcome: 'denied', errorType: 'denied' })).toBe(
    '03:04:05 me → files read denied (denied by deny[0]) 1.5 ms\n',
  );
  expect(shown({ level: 'warn', msg: 'it\nended', err: { message: 'a\r\nb', stack: 'long' } })).toBe(
    '03:04:05 warn it ended err=a b\n',
  );
});
