// The schema of an McpServer's `guardrails`.
import { z } from 'zod';
import { duration, hostName } from './fields.ts';
import { withRules } from './rules.ts';

const denyRule = z.strictObject({
  when: z
    .string()
    .min(1)
    .max(4096)
    .describe(
      "CEL over tool (the server's own name for it), args, workspace (a name) and user (sub, email, name and groups). The call is denied when it is true, or fails.",
    ),
  message: z.string().min(1).max(1024).optional().describe('What the caller is told. Default: the number of the rule.'),
});

/** The methods that go to one server. Lists come from the shared catalogue, and pass no processor. */
const CHECKED_METHODS = [
  'tools/call',
  'prompts/get',
  'resources/read',
  'resources/subscribe',
  'completion/complete',
] as const;

const phases = z.enum(['request', 'response', 'full']);

const methodPatterns = [...CHECKED_METHODS, 'tools/*', 'prompts/*', 'resources/*', 'completion/*', '*'];

const methods = withRules(z.record(z.string().max(64), phases).meta({ maxProperties: methodPatterns.length }), [
  { rule: 'size(self) > 0', message: 'name at least one method' },
  {
    rule: `self.all(method, method in [${methodPatterns.map((pattern) => `'${pattern}'`).join(', ')}])`,
    message: `a method must be one of ${methodPatterns.join(', ')}; lists pass no processor`,
  },
]);

const processor = z.strictObject({
  address: z
    .string()
    .max(260)
    .regex(
      /^([a-z0-9]([-a-z0-9.]*[a-z0-9])?|\[[0-9a-f:]+\]):([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])$/,
      'must be host:port, in lower case',
    )
    .describe('host:port of an ExtMCP server, in plaintext gRPC.'),
  methods: methods
    .default({ 'tools/call': 'request' })
    .describe(
      'When it is asked: from a method, a prefix such as resources/*, or *, to request, response or full (both). The most exact entry counts.',
    ),
  failureMode: z
    .enum(['failClosed', 'failOpen'])
    .default('failClosed')
    .describe('Whether a call is refused or goes on when the processor gives no valid answer.'),
  timeout: duration.default('10s').describe('How long to wait for each answer.'),
});

export const guardrails = z.strictObject({
  rewriteLoopback: hostName
    .optional()
    .describe(
      'Point tool arguments that name localhost somewhere else: "caller" for the machine or pod of the caller, or a host name. Default: off.',
    ),
  deny: z
    .array(denyRule)
    .max(64)
    .optional()
    .describe('Rules that refuse a tool call. They see the arguments after every rewrite, as the server would.'),
  redactSecrets: z
    .boolean()
    .optional()
    .describe(
      'Mask well-known credential formats in results, errors, progress, log lines and questions. Default: off.',
    ),
  processors: z.array(processor).max(8).optional().describe('More ExtMCP servers to ask, in order, before the rules.'),
});

export type Guardrails = z.output<typeof guardrails>;
export type DenyRule = z.output<typeof denyRule>;
export type ProcessorSpec = z.output<typeof processor>;
