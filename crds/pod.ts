// The fields that describe a pod, shared by both kinds.
import { z } from 'zod';
import { objectName, port } from './fields.ts';
import { exactlyOne, hinted, namedList, withRules } from './rules.ts';

const optional = z.boolean().optional().describe('Go on without it when it is missing.');
const keySelector = z.strictObject({
  name: objectName.describe('Name of the object.'),
  key: objectName.describe('Key in the object.'),
  optional,
});
const wholeSource = z.strictObject({ name: objectName.describe('Name of the object.'), optional });

// Pods take `cpu: 0.5`, which a CRD's int-or-string would refuse.
const quantity = hinted(
  z.union([z.number().min(0), z.string().regex(/^\d*\.?\d+([KMGTPE]i|[numkMGTPE]|[eE]\d+)?$/)], {
    error: 'must be a quantity such as 500m or 1Gi',
  }),
  { opaque: true },
);

const valueFrom = withRules(
  z.strictObject({
    secretKeyRef: keySelector.optional().describe('A key of a Secret.'),
    configMapKeyRef: keySelector.optional().describe('A key of a ConfigMap.'),
    fieldRef: z
      .strictObject({ apiVersion: z.string().optional(), fieldPath: z.string() })
      .optional()
      .describe('A field of the pod.'),
    resourceFieldRef: z
      .strictObject({ containerName: z.string().optional(), resource: z.string(), divisor: quantity.optional() })
      .optional()
      .describe('A request or limit of the container.'),
  }),
  [exactlyOne('secretKeyRef', 'configMapKeyRef', 'fieldRef', 'resourceFieldRef')],
);

const envVar = withRules(
  z.strictObject({
    name: z
      .string()
      .max(253)
      .regex(/^[ -<>-~]+$/, 'must be printable ASCII without "="')
      .describe('Name of the variable.'),
    value: z.string().optional().describe('Its value. $(NAME) expands to an earlier variable.'),
    valueFrom: valueFrom.optional().describe('Where to read its value.'),
  }),
  [{ rule: '!(has(self.value) && has(self.valueFrom))', message: 'set value or valueFrom, not both' }],
);

const envSource = withRules(
  z.strictObject({
    prefix: z.string().optional().describe('Put before each name.'),
    secretRef: wholeSource.optional().describe('Every key of a Secret.'),
    configMapRef: wholeSource.optional().describe('Every key of a ConfigMap.'),
  }),
  [exactlyOne('secretRef', 'configMapRef')],
);

const labelSelector = z.strictObject({
  matchLabels: z.record(z.string(), z.string()).optional(),
  matchExpressions: z
    .array(
      z.strictObject({
        key: z.string(),
        operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
        values: z.array(z.string()).optional(),
      }),
    )
    .optional(),
});

export const networkPeer = z.strictObject({
  ipBlock: z.strictObject({ cidr: z.string(), except: z.array(z.string()).optional() }).optional(),
  namespaceSelector: labelSelector.optional(),
  podSelector: labelSelector.optional(),
});

export const egressRule = z.strictObject({
  to: z.array(networkPeer).optional().describe('Destinations. None means every address.'),
  ports: z
    .array(
      z.strictObject({
        port: hinted(z.union([port, z.string()]), { opaque: true }).optional(),
        endPort: port.optional(),
        protocol: z.enum(['TCP', 'UDP', 'SCTP']).optional(),
      }),
    )
    .optional()
    .describe('Ports. None means every port.'),
});

const words = z.array(z.string().max(32_768)).max(256);

const NAME = String.raw`([a-z0-9_]([-a-z0-9_]*[a-z0-9])?\.)+[a-z]([-a-z0-9]*[a-z0-9])?`;
const PORT = '[1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]';
const egressHost = z
  .string()
  .max(261)
  .regex(
    new RegExp(String.raw`^(\*\.)?${NAME}(:(${PORT}))?$`),
    'must be a host name in lower case, such as example.com, *.example.com or example.com:22; an address goes in to',
  );

export const podFields = {
  image: z.string().min(1).max(512).regex(/^\S+$/, 'must hold no spaces').optional(),
  command: words.min(1).optional(),
  args: words.optional().describe('Arguments, after command. $(NAME) expands to a variable of env.'),
  env: namedList(envVar, 256).optional().describe('Environment variables, as in a pod.'),
  envFrom: z.array(envSource).max(64).optional().describe('Secrets and ConfigMaps to take variables from.'),
  resources: z
    .strictObject({
      requests: z.record(z.string(), quantity).optional().describe('What the scheduler reserves.'),
      limits: z.record(z.string(), quantity).optional().describe('What the container may use at most.'),
    })
    .optional()
    .describe('Requests and limits, as in a pod. Those left out get defaults.'),
  podTemplate: z
    .looseObject({})
    .optional()
    .describe("Merged over the generated pod template. It cannot take Cortex's own labels or service accounts."),
  egress: z
    .strictObject({
      // The CRD has no default here: it depends on the rest, and the API server would store it as if the user had set it.
      internet: z
        .boolean()
        .optional()
        .describe('Whether the pod may connect to public addresses. Default: false with hosts or to, else true.'),
      hosts: z
        .array(egressHost)
        .max(256)
        .optional()
        .describe('Public hosts that the pod reaches through the egress proxy. With no :port, on 443 and 80.'),
      to: z.array(egressRule).max(64).optional().describe('NetworkPolicy egress rules for what the pod may reach.'),
    })
    .optional()
    .describe('Where the pod may connect. Default: DNS and public addresses only.'),
};

export const volumeFields = {
  volumes: namedList(z.looseObject({ name: objectName }), 64)
    .optional()
    .describe('Volumes, as in a pod.'),
  volumeMounts: z
    .array(
      z.strictObject({
        name: objectName.describe('Name of an entry in volumes.'),
        mountPath: z.string().min(1).describe('Where it appears in the container.'),
        subPath: z.string().optional().describe('A path inside the volume, in place of its root.'),
        readOnly: z.boolean().optional().describe('Mount it read-only.'),
      }),
    )
    .max(64)
    .optional()
    .describe('Where the volumes are mounted.'),
};

export type EnvVar = z.output<typeof envVar>;
export type EnvSource = z.output<typeof envSource>;
export type EgressRule = z.output<typeof egressRule>;
export type NetworkPeer = z.output<typeof networkPeer>;
