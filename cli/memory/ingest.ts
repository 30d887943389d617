// `cortex memory ingest`: sends a folder of documents to memory, through the gateway.
import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Filing, Origin } from '../../memory/core/origin.ts';
import type { Ingested } from '../../memory/core/schemas.ts';
import { FileFault, filesIn, readDocument, type Listing } from './files.ts';
import { callMemory } from './gateway.ts';
import { projectOf, slashed } from './project.ts';
import { prune } from './prune.ts';

export interface IngestArguments {
  url: string;
  prefix?: string;
  shared?: boolean;
  prune?: boolean;
}

type Outcome = Ingested['outcome'] | 'empty' | 'failed' | 'dropped' | 'kept';

const CORRECTIONS = {
  kept: 'a correction made in memory stays',
  replaced: 'the file has changed, and replaces a correction made in memory',
};
const NAMED_PATHS = 10;
const PROGRESS_MS = 2000;

async function list(directory: string): Promise<Listing> {
  let told = Date.now();
  const listing = await filesIn(directory, (count) => {
    if (Date.now() - told < PROGRESS_MS) return;
    told = Date.now();
    console.error(`Found ${count} documents so far`);
  });
  for (const [reason, paths] of listing.leftOut) {
    const more = paths.length > NAMED_PATHS ? `, and ${paths.length - NAMED_PATHS} more` : '';
    console.log(`Left out (${reason}): ${paths.sort().slice(0, NAMED_PATHS).map(slashed).join(', ')}${more}`);
  }
  return listing;
}

async function send(
  path: string,
  source: string,
  from: Origin,
  { url, shared }: IngestArguments,
): Promise<[Outcome, string]> {
  try {
    const document = await readDocument(path);
    if (document.content.trim() === '') return ['empty', ''];
    const origin = { ...from, modifiedAt: (await stat(path)).mtime.toISOString() };
    const input = { ...document, source, shared };
    const { result, meta: filing = { source } } = await callMemory<Ingested, Filing>(
      url,
      'ingest_document',
      input,
      origin,
    );
    const renamed = filing.source === source ? '' : ` as "${filing.source}"`;
    return [result.outcome, filing.correction ? `${renamed}: ${CORRECTIONS[filing.correction]}` : renamed];
  } catch (error) {
    if (!(error instanceof FileFault)) throw error;
    return ['failed', `: ${error.message}`];
  }
}

export async function runIngest(given: string, options: IngestArguments): Promise<void> {
  const [{ url, prefix }, directory] = [options, resolve(given)];
  const { files } = await list(directory);
  // With --prune too, since a folder that is empty by mistake must not erase its documents.
  if (files.length === 0) throw new Error(`${given} is not a folder that holds .md, .mdx, .markdown or .txt files`);

  const project = await projectOf(directory);
  const root = (prefix ?? project.prefix).replace(/\/$/, '').replace(/.+/s, '$&/');
  const counts: Record<Outcome, number> = {
    created: 0,
    replaced: 0,
    unchanged: 0,
    empty: 0,
    failed: 0,
    dropped: 0,
    kept: 0,
  };
  for (const [index, file] of files.entries()) {
    // A prefix is the user's own name for the project, so it replaces the name that the folder would give.
    const origin = { ...project.originOf(file), ...(prefix !== undefined && { project: undefined }) };
    const source = root + slashed(file);
    const [outcome, detail] = await send(join(directory, file), source, origin, options);
    counts[outcome]++;
    console.log(`[${index + 1}/${files.length}] ${outcome} ${source}${detail}`);
  }
  if (options.prune) for await (const outcome of prune({ url, directory, root, project })) counts[outcome]++;
  const totals = Object.entries(counts).filter(([, count]) => count > 0);
  console.log(totals.map(([outcome, count]) => `${count} ${outcome}`).join(', '));
  if (counts.failed > 0) process.exitCode = 1;
}
