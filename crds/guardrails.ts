// The schema of `guardrails`: that of an McpServer, and the part of it that a workspace and the settings have too.
import { z } from 'zod';
import { duration, hostName } from './fields.ts';
import { withRules } from './rules.ts';

const VARIABLES =
  "CEL over server, tool (the server's own name for it), args, annotations, workspace (a name) and user (sub, email, name and groups).";

const condition = z.string().min(1).max(4096);
const message = z.string().min(1).max(1024).optional();
const names = z.array(z.string().min(1).max(256)).min(1).max(64).optional();

const denyRule = z.strictObject({
  when: condition.describe(`${VARIABLES} The call is denied when it is true, or fails.`),
  message: message.describe('What the caller is told. Default: the number of the rule.'),
});

const approvers = withRules(
  z.strictObject({
    groups: names.describe('Values in the groups claim.'),
    emails: names.describe('Verified addresses, in any letter case.'),
  }),
  [{ rule: 'has(self.groups) || has(self.emails)', message: 'set groups or emails' }],
);

const askRule = z.strictObject({
  when: condition.describe(`${VARIABLES} The call needs approval when it is true, or fails.`),
  message: message.describe('What the caller and the approver are told. Default: the number of the rule.'),
  approvers: approvers.optional().describe("The people of whom one has to approve. Default: the caller's own user."),
});

export const sharedGuardrails = z.strictObject({
  deny: z
    .array(denyRule)
    .max(64)
    .optional()
    .describe('Rules that refuse a tool call. They see the arguments after every rewrite, as the server would.'),
  ask: z.array(askRule).max(64).optional().describe('Rules that hold a tool call until a person approves it.'),
  redactSecrets: z
    .boolean()
    .optional()
    .describe(
      'Mask well-known credential formats in results, errors, progress, log lines and questions. Default: off.',
    ),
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
  ...sharedGuardrails.shape,
  processors: z.array(processor).max(8).optional().describe('More ExtMCP servers to ask, in order, before the rules.'),
});

export type Guardrails = z.output<typeof guardrails>;
export type SharedGuardrails = z.output<typeof sharedGuardrails>;
export type Approvers = z.output<typeof approvers>;
/** A deny rule has the same fields, less `approvers`. */
export type Rule = z.output<typeof askRule>;
export type ProcessorSpec = z.output<typeof processor>;
