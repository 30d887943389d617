// Adds CEL rules and Kubernetes' list keywords to Zod schemas.
import { parse } from '@marcbachmann/cel-js';
import { z } from 'zod';

/** One entry of `x-kubernetes-validations`. */
export interface Rule {
  rule: string;
  message: string;
  fieldPath?: string;
}

/** Keywords that go into the CRD as they are. A schema marked `opaque` is stored unchecked by the API server. */
export interface CrdHints {
  'x-kubernetes-validations'?: Rule[];
  'x-kubernetes-list-type'?: 'map' | 'set';
  'x-kubernetes-list-map-keys'?: string[];
  opaque?: true;
}

export function hinted<T extends z.ZodType>(schema: T, hints: CrdHints): T {
  return schema.meta({ ...schema.meta(), ...hints });
}

/** Each rule is written once, in CEL: the API server runs it from the CRD, and Zod runs it for files. */
export function withRules<T extends z.ZodType>(schema: T, rules: Rule[]): T {
  const checked = schema.check((context) => {
    for (const { rule, message, fieldPath } of context.issues.length === 0 ? rules : []) {
      if (parse(rule)({ self: context.value }) === true) continue;
      context.issues.push({ code: 'custom', message, input: context.value, path: fieldPath?.split('.').slice(1) });
    }
  });
  return hinted(checked, { 'x-kubernetes-validations': rules });
}

/** A list in which no two entries have the same value of `key`. */
export function keyedList<K extends string, T extends z.ZodType<Record<K, unknown>>>(
  entry: T,
  max: number,
  key: K,
): z.ZodArray<T> {
  const list = z
    .array(entry)
    .max(max)
    .check(({ value, issues }) => {
      const at = value.findIndex((one, index) => value.findIndex((other) => other[key] === one[key]) < index);
      if (at >= 0) issues.push({ code: 'custom', message: `this ${key} is used twice`, input: value, path: [at, key] });
    });
  return hinted(list, { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': [key] });
}

export const namedList = <T extends z.ZodType<{ name: string }>>(entry: T, max: number): z.ZodArray<T> =>
  keyedList(entry, max, 'name');

export function exactlyOne(...fields: string[]): Rule {
  return {
    rule: `${fields.map((field) => `(has(self.${field}) ? 1 : 0)`).join(' + ')} == 1`,
    message: `set exactly one of ${fields.join(', ')}`,
  };
}
