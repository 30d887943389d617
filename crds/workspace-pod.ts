// The fields of an AgentWorkspace that apply only when it has a pod.
import { z } from 'zod';
import { hostName, objectName } from './fields.ts';
import { podFields } from './pod.ts';
import { exactlyOne, keyedList, namedList, withRules } from './rules.ts';

export const AGENT_NAMES = ['copilot', 'antigravity', 'claude', 'gemini', 'codex'] as const;

const source = {
  configMap: objectName.optional().describe('Name of a ConfigMap in the same namespace.'),
  secret: objectName.optional().describe('Name of a Secret in the same namespace.'),
};
const oneSource = [exactlyOne('configMap', 'secret')];

const skill = z.strictObject({
  name: z
    .string()
    .max(64)
    .regex(/^[a-z0-9]+(-[a-z0-9]+)*$/, 'must hold only a-z, 0-9 and single hyphens')
    .describe("Name of the skill's folder. Each key, such as SKILL.md, is a file in it."),
  ...source,
});

const file = z.strictObject({
  path: z
    .string()
    .max(1024)
    .regex(
      /^(~|\/workspace)(\/(\.?[^./]|\.\.[^/])[^/]*)+$/,
      'must be under ~/ or /workspace/, with no empty, "." or ".." part',
    )
    .describe('Under ~/ or /workspace/. With key it is a file; without, a folder with a file for each key.'),
  ...source,
  key: objectName.optional().describe('The one key to place.'),
});

const line = z
  .string()
  .max(256)
  .regex(/^[^\n\r]+$/, 'must be one line');

const git = z.strictObject({
  url: z
    .string()
    .max(2048)
    .regex(
      /^((https?|git):\/\/[^\s/@]+\/|ssh:\/\/(\w[-\w.]*@)?\w[^\s/@]*\/|\w[-\w.]*@\w[-\w.]*:)\S+$/,
      'must be an https, http, ssh or git URL, or user@host:path, with no password in it',
    )
    .describe('The repository.'),
  ref: line.optional().describe("A branch, a tag or a full commit id. Default: the repository's default branch."),
  secretRef: z
    .strictObject({ name: objectName.describe('Name of a Secret in the same namespace.') })
    .optional()
    .describe('Holds ssh-privatekey, and optionally known_hosts; or token (or password), and optionally username.'),
  name: line.optional().describe("The author's name in commits."),
  email: line.optional().describe("The author's address in commits."),
});

const devPort = z.strictObject({
  port: z.int().min(1).max(60_999).describe('Where the dev server listens. Loopback is enough.'),
  host: hostName.optional().describe("Serve it at this host name, to those who have the workspace's token."),
});

/** A change to any of these fields restarts the agent. */
export const restartingFields = {
  agent: z
    .enum(AGENT_NAMES)
    .optional()
    .describe('Picks the image, and where and how the MCP config is written. With no agent or image there is no pod.'),
  image: podFields.image.describe("Any image. Default: the agent's, from the settings."),
  command: podFields.command.describe('What to run. Default: nothing; the pod waits for `cortex workspace shell`.'),
  env: podFields.env,
  envFrom: podFields.envFrom,
  resources: podFields.resources,
  podTemplate: podFields.podTemplate,
};

export const workspacePodFields = {
  ...restartingFields,
  egress: podFields.egress.describe(
    'Where the pod may connect, besides the gateway. Default: DNS and public addresses.',
  ),
  storage: z
    .strictObject({
      size: z
        .string()
        .regex(/^[1-9]\d*(\.\d+)?([KMGT]i|[kMGT])$/, 'must be a size such as 20Gi')
        .optional()
        .describe('It can grow where its class allows, and never shrink. Default: 10Gi.'),
      storageClassName: objectName.optional().describe("Fixed once the volume exists. Default: the cluster's."),
    })
    .optional()
    .describe('The volume that holds the home folder and /workspace. It outlasts the resource.'),
  git: git.optional().describe('A repository to clone into /workspace, once. It is never reset.'),
  skills: namedList(withRules(skill, oneSource), 64)
    .optional()
    .describe("Skills to place in the agent's skills folder."),
  files: keyedList(withRules(file, oneSource), 64, 'path').optional().describe('Files to place.'),
  ports: keyedList(devPort, 32, 'port').optional().describe('The ports of its dev servers.'),
};

export type AgentName = (typeof AGENT_NAMES)[number];
export type GitSource = z.output<typeof git>;
