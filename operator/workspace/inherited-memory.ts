// Memory keeps entries under a workspace's name. When a later workspace of that name takes them up, an event says so.
// Memory is asked on a queue of its own, so that no workspace waits while it is down.
import { isIPv6 } from 'node:net';
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import { done, retry, WorkQueue, type ReconcileResult, type Run } from '../../kube/queue.ts';
import { serverCredential } from '../../routes/credentials.ts';
import { grantedFilters } from '../../routes/grants/grants.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import { recordEvent } from '../status/events.ts';
import { LABEL } from '../render/labels.ts';

const SERVER = 'memory';
const API = { name: 'memory-api', port: 3006 };
const DEADLINE_MS = 15_000;

interface Question {
  uid?: string;
  /** No operator had reconciled the workspace when this one first saw it. */
  isNew: boolean;
  state: 'unasked' | 'asking' | 'failing' | 'answered';
}

/** Undefined in an install with no memory, where a server of that name is someone else's. */
function apiOrigin({ cache }: ReconcileContext): string | undefined {
  const { clusterIP, selector } = cache.children.Service.get(API.name)?.spec ?? {};
  if (!clusterIP || selector?.[LABEL.component] !== API.name) return undefined;
  return `http://${isIPv6(clusterIP) ? `[${clusterIP}]` : clusterIP}:${API.port}`;
}

class Inquiry {
  readonly #context: ReconcileContext;
  readonly #questions = new Map<string, Question>();
  readonly #queue = new WorkQueue({
    concurrency: 2,
    reconcile: (name) => this.#ask(name),
    onRun: (run) => this.#ran(run),
  });

  constructor(context: ReconcileContext) {
    this.#context = context;
    const { stopped } = context.cache;
    stopped.addEventListener('abort', () => void this.#queue.stop());
    if (!stopped.aborted) this.#queue.start();
  }

  add({ metadata: { name, uid }, spec, status }: AgentWorkspace): void {
    let question = this.#questions.get(name);
    if (!question || question.uid !== uid) {
      question = { uid, isNew: !status.conditions, state: 'unasked' };
      this.#questions.set(name, question);
      if (question.isNew) this.#forgetDeleted();
    }
    if (question.state !== 'unasked' || !apiOrigin(this.#context)) return;
    if (grantedFilters(spec.servers ?? [], SERVER).length === 0) return;
    question.state = 'asking';
    this.#queue.add(name);
  }

  #forgetDeleted(): void {
    for (const name of this.#questions.keys()) {
      if (!this.#context.cache.workspaces.get(name)) this.#questions.delete(name);
    }
  }

  async #ask(name: string): Promise<ReconcileResult> {
    const { cache, client } = this.#context;
    const [workspace, question] = [cache.workspaces.get(name), this.#questions.get(name)];
    if (!workspace || !question?.uid || question.uid !== workspace.metadata.uid) return done;
    const origin = apiOrigin(this.#context);
    if (!origin) {
      question.state = 'unasked';
      return done;
    }
    const { uid, isNew } = question;
    // Kubernetes cuts the time down to a whole second.
    const createdBy = new Date(Date.parse(workspace.metadata.creationTimestamp ?? '') + 1000).toISOString();
    const query = new URLSearchParams({ uid, createdBy, isNew: String(isNew) });
    const url = `${origin}/api/owners/${name}`;
    const { entries } = (await this.#send(`${url}/inheritance?${query.toString()}`)) as { entries: number };
    const message =
      `It takes up ${entries} ${entries === 1 ? 'entry' : 'entries'} in memory from an earlier workspace of this name. ` +
      `To start afresh, run: cortex workspace reset ${name} -n ${client.namespace}`;
    const details = { type: 'Warning', reason: 'MemoryInherited', message, once: true } as const;
    if (entries > 0 && !(await recordEvent(workspace, details, this.#context))) return retry;
    await this.#send(url, { method: 'PUT', body: JSON.stringify({ uid }) });
    question.state = 'answered';
    return done;
  }

  async #send(url: string, init: RequestInit = {}): Promise<unknown> {
    const { routes, cache } = this.#context;
    const authorization = `Bearer ${serverCredential(routes.key, SERVER)}`;
    const response = await fetch(url, {
      ...init,
      headers: { authorization, 'content-type': 'application/json' },
      signal: AbortSignal.any([cache.stopped, AbortSignal.timeout(DEADLINE_MS)]),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`status ${response.status}: ${text.slice(0, 200)}`);
    return JSON.parse(text);
  }

  /** Only the first failure is logged, since memory can be away for long. */
  #ran({ name, error }: Run): void {
    const question = this.#questions.get(name);
    if (!error || question?.state !== 'asking') return;
    question.state = 'failing';
    const message = `${API.name} did not say whether it holds an earlier workspace's entries, and is asked until it does`;
    this.#context.log.warn({ resource: `AgentWorkspace/${name}`, reason: error.message }, message);
  }
}

const inquiries = new WeakMap<ReconcileContext, Inquiry>();

/** Each workspace that is granted memory is asked about once in a term. Memory knows which have been told. */
export function askMemory(workspace: AgentWorkspace, context: ReconcileContext): void {
  inquiries.getOrInsertComputed(context, () => new Inquiry(context)).add(workspace);
}
