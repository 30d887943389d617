// What the API server checks and no CRD can: metadata, and the fields that the operator copies into other objects.
import { z } from 'zod';
import type { EgressRule } from '../../crds/pod.ts';
import type { Resource } from '../../operator/cluster/kinds.ts';
import type { Finding, Path } from '../files/fault.ts';
import { checkShape } from './shape.ts';

const WORD = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const KEY = new RegExp(`^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?${WORD}$`);
const VALUE = new RegExp(`^(${WORD})?$`);
const FORM = 'up to 63 letters, digits, "-", "_" and ".", with a letter or a digit at each end';

interface LabelsAndAnnotations {
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

export function checkMetadataKeys({ labels = {}, annotations = {} }: LabelsAndAnnotations, path: Path): Finding[] {
  const badKey = (field: string, key: string): Finding => ({
    path: [...path, field, key],
    message: `a key is ${FORM}, after an optional domain and "/"`,
  });
  return [
    ...Object.entries(labels).flatMap(([key, value]) => {
      if (!KEY.test(key)) return badKey('labels', key);
      return VALUE.test(value) ? [] : { path: [...path, 'labels', key], message: `a label's value is ${FORM}` };
    }),
    ...Object.keys(annotations).flatMap((key) => (KEY.test(key.toLowerCase()) ? [] : badKey('annotations', key))),
  ];
}

const cidr = z.cidrv4().or(z.cidrv6());

function checkEgress({ to = [], ports = [] }: EgressRule, path: Path): Finding[] {
  const peers = to.flatMap(({ ipBlock, ...selectors }, at): Finding[] => {
    const peer = [...path, 'to', at];
    if (Boolean(ipBlock) === Object.keys(selectors).length > 0) {
      return [{ path: peer, message: 'set either ipBlock or selectors' }];
    }
    return [ipBlock?.cidr ?? [], ipBlock?.except ?? []]
      .flat()
      .filter((text) => !cidr.safeParse(text).success)
      .map((text) => ({
        path: [...peer, 'ipBlock'],
        message: `"${text}" is not a CIDR`,
        suggestion: z.ipv4().safeParse(text).success ? `for one address write ${text}/32` : undefined,
      }));
  });
  const ranges = ports.flatMap(({ port, endPort }, at): Finding[] => {
    const entry = [...path, 'ports', at];
    if (typeof port === 'string' && !/^(?=.*[a-z])[a-z0-9](-?[a-z0-9])*$/.test(port)) {
      return [{ path: [...entry, 'port'], message: "must be a number with no quotes, or a port's name" }];
    }
    if (endPort === undefined || (typeof port === 'number' && port <= endPort)) return [];
    return [{ path: [...entry, 'endPort'], message: 'needs a numeric port that is no greater' }];
  });
  return [...peers, ...ranges];
}

export function checkResource({ metadata, spec }: Resource): Finding[] {
  const pod: { podTemplate?: object; volumes?: object[]; egress?: { to?: EgressRule[] }; suspend: boolean } = spec;
  return [
    ...checkShape(metadata, 'V1ObjectMeta', ['metadata']),
    ...checkMetadataKeys(metadata, ['metadata']),
    ...(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(metadata.namespace || 'default')
      ? []
      : [{ path: ['metadata', 'namespace'], message: 'must be up to 63 of a-z, 0-9 and "-"' }]),
    ...checkShape(pod.podTemplate, 'V1PodTemplateSpec', ['spec', 'podTemplate']),
    ...checkShape(pod.volumes, 'Array<V1Volume>', ['spec', 'volumes']),
    ...(pod.egress?.to ?? []).flatMap((rule, at) => checkEgress(rule, ['spec', 'egress', 'to', at])),
  ];
}
