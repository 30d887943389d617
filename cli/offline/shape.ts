// Checks the field names and types of Kubernetes' own kinds, against the models of its client library.
import * as models from '@kubernetes/client-node/dist/gen/models/all.js';
import { isObject } from '../../json/exact.ts';
import { didYouMean } from '../../routes/near-name.ts';
import type { Finding, Path } from '../files/fault.ts';

interface Model {
  getAttributeTypeMap?(): { baseName: string; type: string }[];
}

const SCALARS: Record<string, string[]> = {
  string: ['string'],
  Date: ['string'],
  number: ['number'],
  boolean: ['boolean'],
  IntOrString: ['string', 'number'],
};

/** The models call a quantity a string, and the API server takes a number too. */
const isQuantity = (path: Path): boolean =>
  path.slice(-2).some((step) => ['limits', 'requests', 'overhead', 'sizeLimit', 'divisor'].includes(String(step)));

function checkScalar(value: unknown, kinds: string[], path: Path): Finding[] {
  if (kinds.includes(typeof value) || (typeof value === 'number' && isQuantity(path))) return [];
  const quotable = kinds[0] === 'string' && typeof value !== 'object';
  return [
    { path, message: `must be a ${kinds.join(' or a ')}`, suggestion: quotable ? 'put it in quotes' : undefined },
  ];
}

function checkObject(value: unknown, type: string, path: Path): Finding[] {
  const entryType = /^\{ \[key: string\]: (.*); \}$/.exec(type)?.[1];
  const attributes = (models as Record<string, Model | undefined>)[type]?.getAttributeTypeMap?.();
  if (!entryType && !attributes) return [];
  if (!isObject(value)) return [{ path, message: 'must be an object' }];
  const types = new Map(attributes?.map((attribute) => [attribute.baseName, attribute.type]));
  return Object.entries(value).flatMap(([key, field]) => {
    const own = entryType ?? types.get(key);
    if (own) return checkShape(field, own, [...path, key]);
    return { path: [...path, key], message: 'unknown field', suggestion: didYouMean(key, [...types.keys()]) };
  });
}

/** `type` is as the models write it, such as V1PodTemplateSpec or Array<V1Volume>. */
export function checkShape(value: unknown, type: string, path: Path): Finding[] {
  if (value === undefined || value === null) return [];
  const kinds = SCALARS[type];
  if (kinds) return checkScalar(value, kinds, path);
  const itemType = /^Array<(.*)>$/.exec(type)?.[1];
  if (!itemType) return checkObject(value, type, path);
  if (!Array.isArray(value)) return [{ path, message: 'must be a list' }];
  return value.flatMap((item, at) =>
    item === null ? { path: [...path, at], message: 'is empty' } : checkShape(item, itemType, [...path, at]),
  );
}
