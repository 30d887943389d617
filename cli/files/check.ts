// Checks one object against its schema, and gives each fault its line.
import type { z } from 'zod';
import { openApiSchema, type OpenApiSchema } from '../../crds/definition.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { didYouMean } from '../../routes/near-name.ts';
import type { Located } from './documents.ts';
import { fieldName, type Fault, type Path } from './fault.ts';

export function faultAt(located: Located, path: Path, message: string, suggestion?: string): Fault {
  const { object, file } = located;
  const parts = [object.kind, objectAt(object, 'metadata')?.name];
  const resource = parts.filter((part) => typeof part === 'string').join(' ');
  return { file, line: located.lineOf(path), resource, field: fieldName(path), message, suggestion };
}

function fieldsAt(schema: z.ZodType, path: Path): string[] {
  const at = path.reduce<OpenApiSchema | undefined>(
    (node, step) => (typeof step === 'number' ? node?.items : node?.properties?.[String(step)]),
    openApiSchema(schema),
  );
  return Object.keys(at?.properties ?? {});
}

function adviceOn({ code, input, ...issue }: z.core.$ZodIssue): string | undefined {
  const expected = code === 'invalid_type' && 'expected' in issue ? issue.expected : undefined;
  if (expected === 'array' && typeof input === 'string') return 'write it as a list, such as [one, two]';
  if (expected === 'number' && typeof input === 'string') return 'write a number, with no quotes';
  return expected === 'string' && ['number', 'boolean'].includes(typeof input) ? 'put it in quotes' : undefined;
}

function faultsOf(located: Located, schema: z.ZodType, issue: z.core.$ZodIssue): Fault[] {
  if (issue.code === 'unrecognized_keys') {
    const known = fieldsAt(schema, issue.path);
    return issue.keys.map((key) => faultAt(located, [...issue.path, key], 'unknown field', didYouMean(key, known)));
  }
  // The API server takes rules on the name only at the root.
  const ofName = issue.path.length === 0 && issue.message.startsWith('metadata.name ');
  if (ofName) return [{ ...faultAt(located, [], issue.message), line: located.lineOf(['metadata', 'name']) }];
  const missing = issue.code === 'invalid_type' && issue.input === undefined;
  const message = missing ? 'is required' : issue.message.replace(/^Invalid input: /, '');
  return [faultAt(located, issue.path, message, adviceOn(issue))];
}

export function check<T>(located: Located, schema: z.ZodType<T>): { value?: T; faults: Fault[] } {
  const parsed = schema.safeParse(located.object, { reportInput: true });
  if (parsed.success) return { value: parsed.data, faults: [] };
  return { faults: parsed.error.issues.flatMap((issue) => faultsOf(located, schema, issue)) };
}
