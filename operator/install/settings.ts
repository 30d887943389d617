// The install's settings: one ConfigMap, with a YAML value under each key, so that an overlay can patch them one by one.
import { isIP } from 'node:net';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { hostName, objectName, port } from '../../crds/fields.ts';
import { sharedGuardrails } from '../../crds/guardrails.ts';
import { egressRule, networkPeer } from '../../crds/pod.ts';
import { firstUnquoted } from '../../crds/unquoted.ts';
import { AGENT_NAMES } from '../../crds/workspace-pod.ts';
import { unbracketed } from '../../net/addresses.ts';
import { problem, resolved, type Problem, type Resolved } from '../../routes/problem.ts';
import { compileRules } from '../../routes/rules/rules.ts';
import { httpRouteSetting, ingressSetting } from './route-settings.ts';

export const SETTINGS_NAME = 'cortex-settings';

const image = z.string().regex(/^\S+$/, 'must be an image name');
// An empty list is refused, because a NetworkPolicy would read it as everyone.
const peers = z.array(networkPeer).min(1);
const origin = z
  .string()
  .refine((text) => /^[a-z][-+.a-z0-9]*:\/\/[^\s/]+$/.test(text), 'must be an origin such as https://app.example.com');
const webUrl = z
  .string()
  .refine((text) => /^https?:\/\/\S+$/.test(text) && URL.canParse(text), 'must be an http or https URL');

/** The namespace in the name of a Service, such as squid.egress.svc. */
export const namespaceIn = (host: string): string | undefined =>
  /^[^.]+\.([^.]+)\.svc(\.cluster\.local)?\.?$/.exec(host)?.[1];

function hasKnownPlace({ url, egress }: { url: string; egress?: unknown }): boolean {
  const host = unbracketed(URL.parse(url)?.hostname ?? '');
  return egress !== undefined || host === '' || isIP(host) !== 0 || namespaceIn(host) !== undefined;
}

const proxy = z
  .strictObject({
    url: z
      .string()
      .refine(
        (text) => /^https?:\/\/[^\s/@?#$]+\/?$/.test(text) && URL.canParse(text),
        'must be a URL such as http://proxy.example.com:3128, with any user and password in secretName',
      )
      .describe("The proxy's address, for both http and https."),
    secretName: objectName.optional().describe('A Secret with the keys username and password. Default: no login.'),
    noProxy: z
      .array(z.string().regex(/^[-\w.:*/[\]]+$/, 'must be one host, domain, address or CIDR'))
      .default([])
      .describe("Hosts, domains, addresses and CIDRs that are reached directly, besides the cluster's own names."),
    egress: z
      .array(egressRule)
      .min(1)
      .optional()
      .describe(
        'NetworkPolicy egress rules that reach the proxy. Default: the address or Service in url, on its port.',
      ),
  })
  .refine(hasKnownPlace, {
    path: ['egress'],
    message: "is needed when url has a host name, since a NetworkPolicy cannot name a host: give the proxy's addresses",
  });

const audience = z.string().min(1);
const scope = z.string().regex(/^[!#-[\]-~]+$/, 'must be one scope, with no space or quote');
const claim = (what: string, standard: string) =>
  z.string().min(1).optional().describe(`The claim that ${what}. Default: ${standard}.`);

const oidc = z
  .strictObject({
    issuer: webUrl.describe("The provider's issuer, exactly as in its tokens."),
    clientId: z
      .string()
      .min(1)
      .optional()
      .describe("Cortex's application at the provider. With it, clients and browsers log in through Cortex."),
    secretName: objectName
      .optional()
      .describe("A Secret with the application's secret under the key clientSecret. Default: a public application."),
    scopes: z
      .array(scope)
      .optional()
      .describe(
        'What Cortex asks the provider for. Default: openid, profile and email, and groups and offline_access where it offers them. Without clientId, what clients are told to ask for.',
      ),
    audiences: z
      .array(audience)
      .optional()
      .describe("What the provider's own JWTs may have as their audience, besides the gateway's URL."),
    audience: audience.optional().describe('A short form of audiences, for just one.'),
    claims: z
      .strictObject({
        subject: claim('identifies a person for good', 'sub'),
        email: claim('holds the address', 'email'),
        emailVerified: claim('vouches for the address', 'email_verified'),
        name: claim('holds the name', 'name'),
        groups: claim('lists the groups', 'groups'),
      })
      .optional()
      .describe('The names of claims. Dots lead into nested ones, as in realm_access.roles.'),
    trustEmail: z
      .boolean()
      .optional()
      .describe('Count an address that comes with no email_verified. Set it only if people cannot choose their own.'),
    adminGroups: z
      .array(z.string().min(1))
      .optional()
      .describe("The groups whose people see every server and everyone's calls in the console. Default: none."),
    clientDocuments: z
      .boolean()
      .optional()
      .describe(
        "False makes every client register, for a gateway that cannot fetch clients' metadata from the internet. Default: true.",
      ),
    pageHosts: z
      .record(objectName, hostName)
      .optional()
      .describe(
        "The host of a server's own pages, by its name. Default: <server>.<host>, as the memory dashboard has.",
      ),
  })
  .refine(({ clientId, secretName }) => clientId !== undefined || secretName === undefined, {
    path: ['clientId'],
    message: 'is needed with secretName',
  });

export const settingsSchema = z.strictObject({
  host: hostName.default('cortex.localhost').describe('The public host name of the gateway.'),
  httpRoute: httpRouteSetting,
  ingress: ingressSetting,
  entryPoints: z.array(objectName).optional().describe("Traefik's entry points for every route. Default: its own."),
  tls: z
    .looseObject({})
    .optional()
    .describe(
      'The tls field of every IngressRoute; {} uses the default certificate. An Ingress takes its secretName, and with httpRoute {} says that the listener has TLS. Default: plain HTTP.',
    ),
  middlewares: z
    .array(z.strictObject({ name: objectName, namespace: objectName.optional() }))
    .optional()
    .describe('Traefik middlewares for every route, each with a name and an optional namespace.'),
  allowedHosts: z.array(hostName).default([]).describe('More host names that callers may use.'),
  allowedOrigins: z.array(origin).default([]).describe('Origins whose pages may call the gateway.'),
  publicUrl: webUrl
    .refine((text) => /^https?:\/\/[^/?#@]+\/?$/.test(text), 'must have no path, as in https://cortex.example.com')
    .optional()
    .describe('Where browsers reach the gateway, if a port or a proxy makes that differ. Default: from host and tls.'),
  oidc: oidc.optional().describe('The OpenID provider of the people who may act as workspaces with spec.oidc.'),
  guardrails: sharedGuardrails.optional().describe('Rules for every server and every workspace, besides their own.'),
  approvalWebhook: z
    .strictObject({ secretName: objectName.describe("A Secret with the webhook's address under the key url.") })
    .optional()
    .describe('Where to tell a chat that a call waits for an approver. Default: nowhere.'),
  searchModel: z
    .strictObject({
      folder: z
        .string()
        .min(1)
        .optional()
        .describe("The absolute path of a model's files, in Model2Vec's format or in ONNX."),
      url: z
        .url({ protocol: /^https?$/ })
        .optional()
        .describe('The base of an OpenAI-compatible API, such as https://api.openai.com/v1.'),
      model: z.string().min(1).optional().describe("The model's name there."),
      secretName: objectName.optional().describe("A Secret with that API's key under the key key."),
    })
    .refine(
      ({ folder, ...rest }) => (folder ? Object.keys(rest).length === 0 : rest.url && rest.model),
      'set folder alone, or url and model',
    )
    .optional()
    .describe("The model by which tool search finds meaning. Default: Cortex's own."),
  auditArguments: z.boolean().default(false).describe("Whether audit lines show a tool call's arguments, redacted."),
  privateRanges: z
    .array(z.string().refine((text) => z.cidrv4().or(z.cidrv6()).safeParse(text).success, 'must be a CIDR'))
    .default([])
    .describe('CIDRs, besides public addresses, that a url server may be in.'),
  proxy: proxy
    .optional()
    .describe('The proxy for url servers, the OIDC issuer, and pods that may reach the internet. Default: none.'),
  caBundle: z
    .strictObject({
      configMapName: objectName.describe('A ConfigMap in this namespace.'),
      key: z.string().min(1).default('ca.crt').describe('Its key that holds the certificates, in PEM.'),
    })
    .optional()
    .describe('Certificates that the gateway and every pod trust besides the public roots. Default: none.'),
  image: image
    .optional()
    .describe("The Cortex image that servers and agents' pods get Cortex from. Default: the operator's."),
  // Neither is a slim image, because those lack git and Node's also lacks the public certificates.
  nodeImage: image.default('node:26.15.1-bookworm').describe('Runs a command that has no image.'),
  uvImage: image
    .default('ghcr.io/astral-sh/uv:0.14.0-python3.14-trixie')
    .describe('Runs uv and uvx commands that have no image.'),
  agentImages: z
    .strictObject(
      Object.fromEntries(
        AGENT_NAMES.map((agent) => [agent, image.default(`cortex-${agent}:0.2.0`).describe(`Runs agent: ${agent}.`)]),
      ),
    )
    .prefault({})
    .describe('The image of each agent, as built from workspace/Dockerfile.'),
  imagePullSecrets: z.array(objectName).default([]).describe('Names of pull Secrets for every generated pod.'),
  userIds: z
    .enum(['fixed', 'assigned'])
    .default('fixed')
    .describe(
      'With fixed, servers and agents run as user and group 1000. With assigned, their pods name none, for a cluster that assigns them, as OpenShift does.',
    ),
  concurrentUpgrades: z.int().min(1).default(3).describe('How many servers an upgrade rolls at a time.'),
  dns: peers
    .optional()
    .describe(
      "NetworkPolicy peers that serve DNS, on port 53 or 5353. Default: the DNS pods in kube-system and openshift-dns, NodeLocal DNSCache, and the nameservers of the operator's pod.",
    ),
  apiServer: peers.optional().describe('NetworkPolicy peers of the API server, for the gateway. Default: any address.'),
  apiServerPorts: z
    .array(port)
    .min(1)
    .default([443, 6443, 8443])
    .describe("The API server's ports, behind its Service."),
  traefik: peers
    .default([{ namespaceSelector: {}, podSelector: { matchLabels: { 'app.kubernetes.io/name': 'traefik' } } }])
    .describe(
      "NetworkPolicy peers that may reach the gateway's MCP port, and the ports of workspaces that have a host.",
    ),
  collector: peers
    .default([
      {
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'platform' } },
        podSelector: { matchLabels: { 'app.kubernetes.io/name': 'otel-collector' } },
      },
    ])
    .describe('NetworkPolicy peers that receive OTLP on 4317 and 4318, and may scrape metrics.'),
  gatewayEgress: z
    .array(egressRule)
    .default([])
    .describe('More egress rules for the gateway, for network plugins whose CIDRs do not match pods.'),
});

export type Settings = z.output<typeof settingsSchema>;

/** An unquoted rule that starts with `!` would otherwise become its opposite. */
function valueIn(text: string): unknown {
  const document = parseDocument(text);
  const unquoted = firstUnquoted(document);
  if (unquoted) throw new Error(`${unquoted.message}; put the value in quotes`);
  if (document.errors[0]) throw document.errors[0];
  return document.toJS() ?? undefined;
}

/** A middleware may be a restriction, so it must not be dropped without a word. */
function routeClash({ httpRoute, ingress, middlewares }: Settings): [key: string, detail: string] | undefined {
  if (httpRoute && ingress) return ['ingress', 'cannot be set beside httpRoute: keep one of the two'];
  if (!middlewares?.length || !(httpRoute ?? ingress)) return undefined;
  return ['middlewares', 'would not apply to an httpRoute or an ingress: remove it, and set that up at your proxy'];
}

/** A key that is left blank counts as not set. */
export function parseSettings(data: Record<string, string> = {}): Resolved<Settings> {
  const values: [string, unknown][] = [];
  for (const [key, text] of Object.entries(data)) {
    try {
      values.push([key, valueIn(text)]);
    } catch (error) {
      const [detail] = (error as Error).message.split('\n');
      return problem('SettingsInvalid', `${key}: ${detail}`, { path: [key], detail });
    }
  }
  const result = settingsSchema.safeParse(Object.fromEntries(values));
  if (!result.success) return schemaProblem('SettingsInvalid', result.error);
  const clash = routeClash(result.data);
  if (clash) return problem('SettingsInvalid', clash.join(': '), { path: [clash[0]], detail: clash[1] });
  const [fault] = compileRules(result.data.guardrails, 'settings').faults;
  return fault
    ? problem('SettingsInvalid', fault.message, { path: ['guardrails', ...fault.path] })
    : resolved(result.data);
}

export function describeIssues({ issues }: Pick<z.ZodError, 'issues'>, ...prefix: string[]): string {
  return issues
    .map(({ path, message }) => [[...prefix, ...path].join('.'), message].filter(Boolean).join(': '))
    .join('; ');
}

/** The message lists every issue, and the problem is placed at the first. */
export function schemaProblem(reason: string, error: z.ZodError, ...prefix: string[]): Problem {
  const [first, ...issues] = error.issues;
  const detail = [first?.message, describeIssues({ issues }, ...prefix)].filter(Boolean).join('; ');
  return problem(reason, describeIssues(error, ...prefix), { path: [...prefix, ...(first?.path ?? [])], detail });
}
