// `cortex memory ingest`: sends a folder of documents to memory, through the gateway.
import { glob, readFile, stat } from 'node:fs/promises';
import { basename, extname, join, posix, relative, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fetch } from 'undici';
import { outboundAgent } from '../../net/outbound.ts';
import { split } from '../../memory/api/search/split.ts';
import { MAX } from '../../memory/core/limits.ts';
import { ORIGIN_KEY, type Filed, type Filing, type Origin } from '../../memory/core/origin.ts';
import type { Ingested, NewDocument } from '../../memory/core/schemas.ts';
import { shorten } from '../../memory/core/slice.ts';
import { projectOf, slashed } from './project.ts';

export interface IngestArguments {
  url: string;
  prefix?: string;
  shared?: boolean;
}

interface Answer {
  result?: {
    isError?: boolean;
    content: { text: string }[];
    structuredContent: Ingested;
    _meta?: { [ORIGIN_KEY]?: Filing };
  };
  error?: { message: string; data?: { retryAfterMs?: number } };
}

/** A fault of one file, which does not stop the others. */
class FileFault extends Error {}

const CORRECTIONS = {
  kept: 'a correction made in memory stays',
  replaced: 'the file has changed, and replaces a correction made in memory',
};

async function readDocument(path: string): Promise<Pick<NewDocument, 'title' | 'content'>> {
  const tooLong = new FileFault(`it is longer than ${MAX.document} characters`);
  if ((await stat(path)).size > 3 * MAX.document) throw tooLong;
  const content = await readFile(path)
    .then((bytes) => new TextDecoder('utf-8', { fatal: true }).decode(bytes))
    .catch((error: Error) => {
      throw new FileFault(error instanceof TypeError ? 'it is not UTF-8 text' : error.message);
    });
  if (content.length > MAX.document) throw tooLong;
  const heading = split(content).find(({ headings }) => headings.length > 0)?.headings[0];
  return { title: shorten(heading ?? basename(path, extname(path)), MAX.title), content };
}

const dispatcher = outboundAgent({});

async function send(endpoint: URL, document: NewDocument, origin: Origin): Promise<Filed> {
  const { CORTEX_TOKEN: token } = process.env;
  const params = { name: 'ingest_document', arguments: document, _meta: { [ORIGIN_KEY]: origin } };
  const response = await fetch(endpoint, {
    dispatcher,
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token.trim()}` }) },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
  }).catch(() => {
    throw new Error(`no gateway answers at ${endpoint.origin}; name it with --url`);
  });
  const { result, error } = (await response.json().catch(() => ({}))) as Answer;
  if (error?.data?.retryAfterMs !== undefined) {
    await sleep(error.data.retryAfterMs);
    return send(endpoint, document, origin);
  }
  if (response.status === 401) throw new Error("the gateway needs a workspace's token: set CORTEX_TOKEN");
  if (!result) throw new Error(error?.message ?? `${endpoint.href} answered with status ${response.status}`);
  if (result.isError) throw new FileFault(result.content[0]?.text);
  return { ...result.structuredContent, filing: result._meta?.[ORIGIN_KEY] };
}

async function filesIn(directory: string): Promise<string[]> {
  const exclude = ({ name }: { name: string }): boolean => name === 'node_modules';
  const options = { cwd: directory, exclude, withFileTypes: true } as const;
  const found = await Array.fromAsync(glob('**/*.{md,mdx,markdown,txt}', options));
  // Symbolic links are skipped, because a link could lead out of the folder.
  const files = found.filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => relative(directory, resolve(directory, parentPath, name))).sort();
}

function detailOf(source: string, filing: Filing = { source }): string {
  const renamed = filing.source === source ? '' : ` as "${filing.source}"`;
  return filing.correction ? `${renamed}: ${CORRECTIONS[filing.correction]}` : renamed;
}

export async function runIngest(given: string, { url, prefix, shared }: IngestArguments): Promise<void> {
  const endpoint = new URL('/memory/sse', url);
  const directory = resolve(given);
  const files = await filesIn(directory);
  if (files.length === 0) throw new Error(`${given} is not a folder that holds .md, .mdx, .markdown or .txt files`);

  const project = await projectOf(directory);
  const root = prefix ?? project.prefix;
  const counts = { created: 0, replaced: 0, unchanged: 0, empty: 0, failed: 0 };
  for (const [index, file] of files.entries()) {
    const source = [root.replace(/\/$/, ''), slashed(file)].filter(Boolean).join(posix.sep);
    const report = (outcome: keyof typeof counts, detail = ''): void => {
      counts[outcome]++;
      console.log(`[${index + 1}/${files.length}] ${outcome} ${source}${detail}`);
    };
    try {
      const document = await readDocument(join(directory, file));
      if (document.content.trim() === '') {
        report('empty');
        continue;
      }
      // A prefix is the user's own name for the project, so it replaces the name that the folder would give.
      const origin = { ...(await project.originOf(file)), ...(prefix !== undefined && { project: undefined }) };
      const { outcome, filing } = await send(endpoint, { ...document, source, shared }, origin);
      report(outcome, detailOf(source, filing));
    } catch (error) {
      if (!(error instanceof FileFault)) throw error;
      report('failed', `: ${error.message}`);
    }
  }
  const totals = Object.entries(counts).filter(([, count]) => count > 0);
  console.log(totals.map(([outcome, count]) => `${count} ${outcome}`).join(', '));
  if (counts.failed > 0) process.exitCode = 1;
}
