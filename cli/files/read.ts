// The resources in a set of files. Kinds that Cortex has no use for are passed over.
import { z } from 'zod';
import { agentWorkspace, type AgentWorkspace } from '../../crds/agent-workspace.ts';
import { mcpServer, type McpServer } from '../../crds/mcp-server.ts';
import { API_VERSION, GROUP, metadata } from '../../crds/resource.ts';
import type { JsonObject } from '../../json/exact.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { didYouMean } from '../../routes/near-name.ts';
import { compileRules } from '../../routes/rules/rules.ts';
import { check, faultAt } from './check.ts';
import { readDocuments, type Located } from './documents.ts';
import { QUOTE_RULE, type Fault } from './fault.ts';
import { localSettings } from './settings.ts';
import { readSources, type Reading } from './sources.ts';

export type Found<T> = Located & { resource: T };

const texts = z.record(z.string(), z.string()).optional();
const encoded = z.record(z.string(), z.base64('must be base64; plain text goes under stringData')).optional();
const secret = z.looseObject({ metadata, data: encoded, stringData: texts });
const configMap = z.looseObject({ metadata, data: texts });

export interface Resources {
  servers: Found<McpServer>[];
  workspaces: Found<AgentWorkspace>[];
  secrets: Found<z.output<typeof secret>>[];
  configMaps: Found<z.output<typeof configMap>>[];
  faults: Fault[];
}

export function nameOf(object: JsonObject): string | undefined {
  const name = objectAt(object, 'metadata')?.name;
  return typeof name === 'string' ? name : undefined;
}

const OWN_KINDS = ['McpServer', 'AgentWorkspace'];

function collect<T extends { metadata: { name: string } }>(
  objects: Located[],
  schema: z.ZodType<T>,
  faults: Fault[],
): Found<T>[] {
  const byName = new Map<string, Found<T>>();
  for (const located of objects) {
    const { value, faults: own } = check(located, schema);
    faults.push(...own);
    const first = value && byName.get(value.metadata.name);
    if (first) faults.push(faultAt(located, ['metadata', 'name'], `is also used at ${first.file}:${first.lineOf([])}`));
    else if (value) byName.set(value.metadata.name, { ...located, resource: value });
  }
  return [...byName.values()];
}

function misnamedKind(located: Located): Fault[] {
  const { apiVersion, kind } = located.object;
  // kubectl refuses such an object, and to pass over it would hide a misspelt key or a broken indentation.
  if (kind === undefined && Object.values(located.object).includes(API_VERSION)) {
    return [faultAt(located, ['kind'], 'is required')];
  }
  if (!String(apiVersion).startsWith(`${GROUP}/`) || OWN_KINDS.includes(kind as string)) return [];
  return [faultAt(located, ['kind'], `must be ${OWN_KINDS.join(' or ')}`, didYouMean(String(kind), OWN_KINDS))];
}

function brokenRules(found: Found<McpServer | AgentWorkspace>): Fault[] {
  return compileRules(found.resource.spec.guardrails).faults.map(({ path: inner, reason }) => {
    const path = ['spec', 'guardrails', ...inner];
    const advice = found.endsAtComment(path) ? `YAML ends it at the #, so ${QUOTE_RULE}` : undefined;
    return faultAt(found, path, reason, advice);
  });
}

/** SOPS leaves a Secret's values encrypted until it is applied. */
const isEncrypted = ({ object }: Located): boolean => 'sops' in object;

export function resourcesOf(objects: Located[]): Resources {
  const faults = objects.flatMap(misnamedKind);
  const ofKind = (kind: string): Located[] => objects.filter((one) => one.object.kind === kind && !isEncrypted(one));
  const servers = collect(ofKind('McpServer'), mcpServer, faults);
  const workspaces = collect(ofKind('AgentWorkspace'), agentWorkspace, faults);
  faults.push(...[...servers, ...workspaces].flatMap(brokenRules));
  return {
    servers,
    workspaces,
    secrets: collect(ofKind('Secret'), secret, faults),
    configMaps: collect(ofKind('ConfigMap'), configMap, faults),
    faults,
  };
}

function objectsIn({ sources, faults }: Reading): { objects: Located[]; faults: Fault[] } {
  const documents = sources.map(readDocuments);
  return {
    objects: documents.flatMap((one) => one.objects),
    faults: [...faults, ...documents.flatMap((one) => one.faults)],
  };
}

/** Reads the resources as one install, whatever their namespaces. */
export function resourcesIn(reading: Reading): Resources {
  const { objects, faults } = objectsIn(reading);
  const resources = resourcesOf(objects);
  return { ...resources, faults: [...faults, ...resources.faults, ...localSettings(resources).faults] };
}

export const readObjects = (paths: string[]): Promise<ReturnType<typeof objectsIn>> =>
  readSources(paths).then(objectsIn);

export const readResources = (paths: string[]): Promise<Resources> => readSources(paths).then(resourcesIn);
