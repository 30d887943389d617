// What both kinds have in common: group, metadata, naming rules and conditions.
import { z } from 'zod';
import { hinted, type Rule } from './rules.ts';

export const GROUP = 'cortex.dev';
export const VERSION = 'v1alpha1';
export const API_VERSION = `${GROUP}/${VERSION}` as const;

/** Leaves room for the prefixes and suffixes of children (63) and of exposed tool names (51). */
export const MAX_NAME_LENGTH = 40;

export const metadata = z.looseObject({
  name: z.string(),
  namespace: z.string().optional(),
  uid: z.string().optional(),
  generation: z.int().optional(),
  resourceVersion: z.string().optional(),
  creationTimestamp: z.string().nullish(),
  deletionTimestamp: z.string().optional(),
  labels: z.record(z.string(), z.string()).optional(),
  annotations: z.record(z.string(), z.string()).optional(),
});

export const nameRules: Rule[] = [
  {
    rule: `size(self.metadata.name) <= ${MAX_NAME_LENGTH}`,
    message: `metadata.name must be at most ${MAX_NAME_LENGTH} characters, since the names of its children are made from it`,
  },
  {
    rule: "self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')",
    message: 'metadata.name must start with a letter and hold only a-z, 0-9 and "-"',
  },
];

const condition = z.object({
  type: z.string(),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string(),
  message: z.string(),
  lastTransitionTime: z.string(),
  observedGeneration: z.int().optional(),
});

export const statusFields = {
  observedGeneration: z.int().default(-1).describe('The generation that this status describes; -1 until first seen.'),
  conditions: hinted(z.array(condition), { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] })
    .optional()
    .describe('Ready, Reconciling and Stalled.'),
};

export type Condition = z.output<typeof condition>;

export interface KindDefinition {
  kind: string;
  plural: string;
  shortNames: string[];
  schema: z.ZodType;
  /** Shown between STATUS and AGE. */
  columns: { name: string; type: 'string' | 'integer'; jsonPath: string }[];
}
