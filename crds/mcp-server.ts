// The schema of the McpServer kind, and the defaults that depend on several of its fields.
import { z } from 'zod';
import { ADAPTER_PORT } from './adapter-port.ts';
import { duration, hostName, objectName, port, secretKeyRef, toolFilter } from './fields.ts';
import { guardrails } from './guardrails.ts';
import { oauth } from './oauth.ts';
import { podFields, volumeFields } from './pod.ts';
import { API_VERSION, metadata, nameRules, statusFields, type KindDefinition } from './resource.ts';
import { exactlyOne, namedList, withRules, type Rule } from './rules.ts';

/** These names would collide with Cortex's own objects, paths or tools. */
const RESERVED_NAMES = ['cortex', 'guardrails', 'inspector', 'mcp', 'sse', 'messages', 'healthz', 'readyz'];

/** After this long without a call, a workspace's own process or pod ends. */
export const DEFAULT_IDLE = '15m';

const header = withRules(
  z.strictObject({
    name: z
      .string()
      .max(128)
      .regex(/^[-!#$%&'*+.^_`|~0-9A-Za-z]+$/, 'must be an HTTP header name')
      .describe('Name of the header. Host works too.'),
    value: z.string().max(8192).optional().describe('Its value.'),
    valueFrom: z.strictObject({ secretKeyRef }).optional().describe('Where to read its value.'),
    prefix: z.string().max(128).optional().describe('Put before the value, such as "Bearer ".'),
  }),
  [
    exactlyOne('value', 'valueFrom'),
    {
      rule: "!self.name.lowerAscii().matches('^(mcp-.*|x-cortex-.*|accept|accept-encoding|connection|content-length|content-type|expect|keep-alive|transfer-encoding|upgrade)$')",
      message: 'the gateway sets this header itself',
      fieldPath: '.name',
    },
  ],
);

const webUrl = z
  .string()
  .max(2048)
  .regex(/^https?:\/\/[^\s/@?#]+([/?][^\s#]*)?$/, 'must be an http or https URL with no password in it');

const openapi = withRules(
  z.strictObject({
    url: webUrl
      .optional()
      .describe("Where the description is. It is sent the server's headers only at the API's own origin."),
    configMapKeyRef: z
      .strictObject({
        name: objectName.describe('Name of a ConfigMap in the same namespace.'),
        key: objectName.describe('Key in that ConfigMap.'),
      })
      .optional()
      .describe('The key of a ConfigMap that holds the description.'),
  }),
  [exactlyOne('url', 'configMapKeyRef')],
);

const override = z.strictObject({
  name: z.string().min(1).max(256).describe("The server's own name for the tool. Filters, rules and pins keep to it."),
  as: z
    .string()
    .regex(/^[-.\w]{1,128}$/, 'must hold only letters, digits, "_", "-" and "."')
    .optional()
    .describe('The name that callers see and use in its place.'),
  description: z.string().max(16_384).optional().describe('The description that callers see in its place.'),
  arguments: z
    .looseObject({})
    .optional()
    .describe('Arguments with fixed values. They are taken out of the schema, and no caller can set them.'),
});

const fields = z.strictObject({
  ...podFields,
  ...volumeFields,
  command: podFields.command.describe(
    'What to run. Without image it runs on a stock Node image, or on a stock uv image for uv and uvx.',
  ),
  image: podFields.image.describe(
    'Any image, distroless and musl included. In a pod, one that speaks stdio needs command too.',
  ),
  workingDir: z
    .string()
    .min(1)
    .max(4096)
    .optional()
    .describe(
      "The folder that the command starts in, as in a pod. Under cortex dev it is relative to the file, and the default is the client's project.",
    ),
  url: webUrl.optional().describe('A server that runs elsewhere, or with openapi the base of an API. It gets no pod.'),
  openapi: openapi.optional().describe('The description of a REST API at url, whose operations become tools.'),
  transport: z
    .enum(['stdio', 'http', 'sse'])
    .optional()
    .describe('How the server speaks MCP. Default: http with url or port, else stdio.'),
  port: port.optional().describe('Where an HTTP server listens. Default: 8080.'),
  path: z
    .string()
    .max(1024)
    .regex(/^\/[!"$-~]*$/, 'must start with "/" and hold no spaces')
    .optional()
    .describe('The path of an HTTP server. Default: /mcp, or /sse for the sse transport.'),
  headers: namedList(header, 32).optional().describe('HTTP headers sent to the server with every request.'),
  forwardIdentity: z
    .boolean()
    .optional()
    .describe(
      "Tell the server the id, subject and verified email of the person who calls: in each call's _meta, and over HTTP in X-Cortex-Person-* headers too. Default: false.",
    ),
  oauth: oauth
    .optional()
    .describe('How Cortex logs in to the server. A url server that answers with an OAuth challenge needs none of it.'),
  isolation: z
    .enum(['shared', 'workspace', 'client', 'pod'])
    .default('workspace')
    .describe(
      'shared: one process or upstream session for all callers. workspace: one for each workspace. client: one for each window of a client, and the default under cortex dev. pod: a pod for each workspace, asleep until it calls.',
    ),
  processes: z
    .strictObject({
      max: z
        .int()
        .min(1)
        .max(1000)
        .optional()
        .describe("Most processes at once. Default: as many as fit in the pod's memory."),
      idleTimeout: duration
        .default(DEFAULT_IDLE)
        .describe("A workspace's or a window's process ends after this long without a call."),
    })
    .optional()
    .describe('Limits on the stdio processes in one pod.'),
  tools: z
    .strictObject({
      ...toolFilter,
      overrides: namedList(override, 256).optional().describe('Changes to how single tools are offered.'),
      pin: z
        .string()
        .regex(
          /^sha256:[0-9a-f]{64}(\+(instructions|prompts|resources|resourceTemplates):[0-9a-f]{64}){0,4}$/,
          'must be a value of status.toolsDigest',
        )
        .optional()
        .describe(
          'Digest of the approved tools, instructions, prompts and resource lists, from status.toolsDigest. What differs is withheld; when the tools do, all is.',
        ),
    })
    .optional()
    .describe('Which of its tools anyone may call, and how they are offered.'),
  guardrails: guardrails.optional().describe('Checks and rewrites applied to each call.'),
  timeout: duration.default('5m').describe('Deadline of one call.'),
  startupTimeout: duration
    .optional()
    .describe('How long the start and the handshake may take. Default: 2m over stdio, and 30s over HTTP.'),
  replicas: z
    .int()
    .min(1)
    .max(1000)
    .optional()
    .describe('Number of pods. Leave it unset to let an HPA or kubectl scale decide.'),
  sleepAfter: duration
    .optional()
    .describe('Scale to zero after this long without a call. Default: never, or 15m with isolation: pod.'),
  host: hostName.optional().describe("Host name of its route. Default: the install's host."),
  suspend: z.boolean().default(false).describe('Run no pod and offer no tools, and delete nothing.'),
});

const POD_ONLY = [
  ...Object.keys({ ...podFields, ...volumeFields }),
  'workingDir',
  'port',
  'path',
  'replicas',
  'sleepAfter',
];
const IS_STDIO = "(has(self.transport) ? self.transport == 'stdio' : !has(self.url) && !has(self.port))";

const onlyOver = (transport: 'stdio' | 'HTTP', field: string): Rule => ({
  rule: `!has(self.${field}) || ${transport === 'stdio' ? '' : '!'}${IS_STDIO}`,
  message: `${field} applies only to a server that speaks ${transport}; see transport`,
  fieldPath: `.${field}`,
});

const spec = withRules(fields, [
  { rule: 'has(self.command) || has(self.image) || has(self.url)', message: 'set command, image or url' },
  ...POD_ONLY.map((field) => ({
    rule: `!(has(self.url) && has(self.${field}))`,
    message: `url and ${field} exclude each other: a server with a url has no pod`,
    fieldPath: `.${field}`,
  })),
  {
    rule: '!has(self.image) || has(self.command) || has(self.transport) || has(self.port)',
    message: 'an image that speaks stdio needs command too; for an HTTP server, set port',
    fieldPath: '.command',
  },
  ...['url', 'port', 'path', 'headers', 'oauth'].map((field) => onlyOver('HTTP', field)),
  {
    rule: '!has(self.openapi) || (has(self.url) && !has(self.transport))',
    message: "openapi needs url, which is the API's base, and no transport",
    fieldPath: '.openapi',
  },
  onlyOver('stdio', 'processes'),
  {
    rule: '!has(self.oauth) || has(self.url) || has(self.oauth.issuer)',
    message: 'a server in a pod needs oauth.issuer',
    fieldPath: '.oauth',
  },
  {
    rule: "!has(self.oauth) || !(has(self.sleepAfter) || self.isolation == 'pod')",
    message: "oauth excludes sleepAfter and isolation: pod: each account's tools are read from a running server",
    fieldPath: '.oauth',
  },
  ...Object.entries({
    url: 'has(self.url)',
    replicas: 'has(self.replicas)',
  }).map(([field, isSet]) => ({
    rule: `!(${isSet} && self.isolation == 'pod')`,
    message: `isolation: pod and ${field} exclude each other: each workspace gets one pod`,
    fieldPath: `.${field}`,
  })),
]);

const status = z.object({
  ...statusFields,
  url: z.string().optional().describe('Where clients reach this server alone.'),
  protocolVersion: z.string().optional().describe('The MCP revision that the server speaks.'),
  serverInfo: z
    .object({ name: z.string(), version: z.string() })
    .optional()
    .describe('What the server says that it is.'),
  tools: z.int().optional().describe('How many tools it offers.'),
  toolsDigest: z
    .string()
    .optional()
    .describe('Digest of its tools, instructions, prompts and resource lists, for tools.pin.'),
});

export const mcpServer = withRules(
  z.strictObject({
    apiVersion: z.literal(API_VERSION),
    kind: z.literal('McpServer'),
    metadata,
    spec: spec.describe('What to run, and how the gateway offers it.'),
    status: status.default({ observedGeneration: -1 }).describe('What the operator and the gateway see.'),
  }),
  [
    ...nameRules,
    {
      rule: `!(self.metadata.name in [${RESERVED_NAMES.map((name) => `'${name}'`).join(', ')}])`,
      message: `metadata.name is reserved: it cannot be ${RESERVED_NAMES.join(', ')}`,
    },
  ],
).describe('An MCP server whose tools the Cortex gateway offers to the workspaces that were granted them.');

export type McpServer = z.output<typeof mcpServer>;
export type McpServerSpec = McpServer['spec'];
export type McpServerStatus = McpServer['status'];
export type Transport = NonNullable<McpServerSpec['transport']>;

export function transportOf(spec: McpServerSpec): Transport {
  return spec.transport ?? (spec.url !== undefined || spec.port !== undefined ? 'http' : 'stdio');
}

/** Where the pod listens: the server itself, or the adapter in front of a stdio server. */
export function listenerOf(spec: McpServerSpec): { port: number; path: string } {
  if (transportOf(spec) === 'stdio') return { port: ADAPTER_PORT, path: '/mcp' };
  return { port: spec.port ?? 8080, path: spec.path ?? (spec.transport === 'sse' ? '/sse' : '/mcp') };
}

export const mcpServerKind: KindDefinition = {
  kind: 'McpServer',
  plural: 'mcpservers',
  shortNames: ['mcps'],
  schema: mcpServer,
  columns: [
    { name: 'Tools', type: 'integer', jsonPath: '.status.tools' },
    { name: 'URL', type: 'string', jsonPath: '.status.url' },
  ],
};
