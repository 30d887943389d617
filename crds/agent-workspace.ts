// The schema of the AgentWorkspace kind.
import { z } from 'zod';
import { glob, promptFilter, resourceFilter, secretKeyRef, toolFilter } from './fields.ts';
import { sharedGuardrails } from './guardrails.ts';
import { API_VERSION, metadata, nameRules, statusFields, type KindDefinition } from './resource.ts';
import { withRules } from './rules.ts';
import { workspacePodFields } from './workspace-pod.ts';

const grant = z.strictObject({
  name: glob.describe('Name of an McpServer, or a glob (* and ?).'),
  tools: z.strictObject(toolFilter).optional().describe('Which of its tools. Default: all.'),
  prompts: z
    .strictObject(promptFilter)
    .optional()
    .describe('Which of its prompts. Default: all, or none with tools.allow.'),
  resources: z
    .strictObject(resourceFilter)
    .optional()
    .describe('Which of its resources. Default: all, or none with tools.allow.'),
});

const claims = z.array(z.string().min(1).max(256)).min(1).max(256).optional();

const fields = z.strictObject({
  ...workspacePodFields,
  servers: z
    .array(grant)
    .max(512)
    .optional()
    .describe('What this workspace may use. Nothing is granted by default. A deny in any matching entry wins.'),
  tokenFrom: z
    .strictObject({ secretKeyRef })
    .optional()
    .describe(
      'Bring a token. Default: the operator makes one, in the Secret ws-<name> under the key token, unless the workspace has oidc and no pod.',
    ),
  oidc: withRules(
    z.strictObject({
      sub: claims.describe('Values of the sub claim.'),
      email: claims.describe('Addresses, in any letter case. Only a verified one counts.'),
      groups: claims.describe('Values in the groups claim.'),
    }),
    [{ rule: 'has(self.sub) || has(self.email) || has(self.groups)', message: 'set sub, email or groups' }],
  )
    .optional()
    .describe(
      "A JWT of the install's OIDC issuer acts as this workspace when each claim named here has one of its values.",
    ),
  rateLimit: z
    .strictObject({
      callsPerMinute: z.int().min(1).max(10_000_000).describe('Tool calls, counted by each gateway replica.'),
    })
    .optional()
    .describe('Calls past the limit are refused, with the time to wait. Default: no limit.'),
  guardrails: sharedGuardrails.optional().describe("Rules for every server that it calls, besides each server's own."),
  toolSearch: z.boolean().default(false).describe('List three tools, one to search and two to call, in place of all.'),
  suspend: z.boolean().default(false).describe('Run no pod and refuse its token, and delete nothing.'),
});

const spec = withRules(
  fields,
  Object.keys(workspacePodFields)
    .filter((field) => field !== 'agent' && field !== 'image')
    .map((field) => ({
      rule: `!has(self.${field}) || has(self.agent) || has(self.image)`,
      message: `${field} needs a pod: set agent or image`,
      fieldPath: `.${field}`,
    })),
);

const status = z.object({
  ...statusFields,
  url: z.string().optional().describe('Where its clients connect.'),
  tokenSecret: z.string().optional().describe('The Secret that holds its token, if it has one.'),
  servers: z.int().optional().describe('How many servers its grants match.'),
});

export const agentWorkspace = withRules(
  z.strictObject({
    apiVersion: z.literal(API_VERSION),
    kind: z.literal('AgentWorkspace'),
    metadata,
    spec: spec.prefault({}).describe('Its credential, its grants and its pod.'),
    status: status.default({ observedGeneration: -1 }).describe('What the operator sees.'),
  }),
  nameRules,
).describe('The identity of an agent, a laptop or a CI job: a token, and the tools that it may call.');

export type AgentWorkspace = z.output<typeof agentWorkspace>;
export type AgentWorkspaceSpec = AgentWorkspace['spec'];
export type Grant = z.output<typeof grant>;

export const hasPod = ({ agent, image }: AgentWorkspaceSpec): boolean => (agent ?? image) !== undefined;

/** A token never expires, so a workspace with OIDC login gets a token only if it has a pod or sets `tokenFrom`. */
export const hasToken = (spec: AgentWorkspaceSpec): boolean =>
  !spec.oidc || hasPod(spec) || spec.tokenFrom !== undefined;

export const agentWorkspaceKind: KindDefinition = {
  kind: 'AgentWorkspace',
  plural: 'agentworkspaces',
  shortNames: ['aw'],
  schema: agentWorkspace,
  columns: [
    { name: 'Agent', type: 'string', jsonPath: '.spec.agent' },
    { name: 'Servers', type: 'integer', jsonPath: '.status.servers' },
    { name: 'Token', type: 'string', jsonPath: '.status.tokenSecret' },
  ],
};
