// Runs a call's guardrails: the route's processors in order, then the sidecar, so that deny rules have the last word.
import type { CheckRequest } from '../../guardrails-sidecar/grpc/contract.ts';
import { parseExact, type JsonObject } from '../../json/exact.ts';
import { bytesOf } from '../../json/parts.ts';
import type { Notification } from '../../mcp/protocol/call.ts';
import { abridgedParams, encodeParams } from '../../mcp/protocol/encode.ts';
import { isToolCall } from '../../mcp/protocol/methods.ts';
import { userOf } from '../../routes/person.ts';
import { policyKey, sharedKey } from '../../routes/policy-key.ts';
import { annotationsOf } from '../../routes/rules/annotations.ts';
import { hasRules, redacts, type SharedLevels } from '../../routes/rules/levels.ts';
import type { RouteTable, ServerRoute, WorkspaceRoute } from '../../routes/table.ts';
import type { Logger } from '../../telemetry/log.ts';
import { Processors, processorsFor } from './processors.ts';
import { SidecarLink, type LinkReply } from './sidecar-link.ts';
import type { Check, Denial, RequestVerdict, ResponseVerdict, Source } from './verdicts.ts';

const PASS = { kind: 'pass' } as const;

const REFUSED = 'this call is refused';
/** This text says that the call ran, so that the caller does not take a retry to be safe. */
const WITHHELD = 'the result is withheld, although the call was run';
const UNSHOWN = "the server's message is withheld";

function failed(reason: string, outcome: string): Denial {
  return { kind: 'failed', by: 'sidecar', message: `The guardrails ${reason}, so ${outcome}.` };
}

function denialOf(reply: Exclude<LinkReply, { kind: 'pass' | 'mutated' }>, outcome: string): Denial {
  if (reply.kind === 'denied') return { kind: 'denied', by: reply.by, message: reply.message };
  return failed(reply.kind === 'failed' ? reply.reason : "do not have this server's current rules yet", outcome);
}

function payloadOf(params: JsonObject, isWhole: boolean): Partial<CheckRequest> {
  const abridged = isWhole ? undefined : abridgedParams(params);
  return { payload: abridged?.text ?? bytesOf(encodeParams(params)), cutMark: abridged?.mark };
}

/** The sidecar is asked about every call, but is sent only what a rule or a rewrite reads. */
function factsFor(
  { route, workspace, person, toolNamed }: Omit<Check, 'params'>,
  params: JsonObject,
  isWhole: boolean,
): Partial<CheckRequest> {
  if (!hasRules(route, workspace)) return route.guardrails.rewriteLoopback ? payloadOf(params, isWhole) : {};
  const { payload, cutMark } = payloadOf(params, isWhole);
  const annotations = annotationsOf(toolNamed?.(String(params.name))?.annotations);
  return { payload, cutMark, user: person && userOf(person), annotations };
}

export class Guard {
  readonly #link: SidecarLink;
  readonly #processors: Processors;
  #routes = new Map<string, ServerRoute>();
  #workspaces = new Map<string, WorkspaceRoute>();

  /** `sidecar` is the sidecar's host:port. */
  constructor({ sidecar, log }: { sidecar: string; log: Logger }) {
    this.#link = new SidecarLink(sidecar, log);
    this.#processors = new Processors(log);
  }

  update({ servers, workspaces }: RouteTable): void {
    this.#workspaces = new Map(workspaces.map((workspace) => [workspace.name, workspace]));
    this.#routes = new Map(servers.map((route) => [route.name, route]));
    this.#processors.keepOnly(servers);
    this.#link.prune();
  }

  ready(): boolean {
    return this.#link.ready;
  }

  /** Never rejects. */
  request(check: Check): Promise<RequestVerdict> {
    return this.#request(check, check.route.guardrails.processors !== undefined);
  }

  /** Like `request`, but asks no processor. */
  rules(check: Check): Promise<RequestVerdict> {
    return this.#request(check, false);
  }

  async #request(check: Check, withProcessors: boolean): Promise<RequestVerdict> {
    try {
      const earlier: RequestVerdict = withProcessors ? await this.#processors.request(check) : PASS;
      if (earlier.kind !== 'pass' || !isToolCall(check)) return earlier;
      const reply = await this.#ask(check, earlier.params ?? check.params);
      if (reply.kind === 'pass') return reply.asks ? { ...earlier, asks: reply.asks } : earlier;
      if (reply.kind !== 'mutated') return denialOf(reply, REFUSED);
      const params = parseExact(reply.payload) as JsonObject;
      return { ...earlier, params, asks: reply.asks, by: earlier.by ? `${earlier.by}, ${reply.by}` : reply.by };
    } catch {
      return failed('cannot read parameters that are nested this deeply', REFUSED);
    }
  }

  readsResult(route: ServerRoute, method: string, shared: SharedLevels = {}): boolean {
    const { processors } = route.guardrails;
    return redacts(route, shared) || (processors !== undefined && processorsFor(route, method, 'response').length > 0);
  }

  /** Never rejects. */
  async response(check: Check, result: Buffer): Promise<ResponseVerdict> {
    try {
      const earlier = await this.#processors.response(check, result);
      if (earlier.kind !== 'pass' || !redacts(check.route, check.workspace)) return earlier;
      const reply = await this.#ask(check, earlier.result ?? result);
      if (reply.kind === 'pass') return earlier;
      if (reply.kind !== 'mutated') return denialOf(reply, WITHHELD);
      return { kind: 'pass', result: reply.payload, by: reply.by };
    } catch {
      return failed('cannot read a result that is nested this deeply', WITHHELD);
    }
  }

  /** Redacts a notification, a server request or an error. Processors are asked only about results. Never rejects. */
  async mask(source: Source, { method, params }: Notification): Promise<RequestVerdict> {
    if (!redacts(source.route, source.workspace)) return PASS;
    try {
      const reply = await this.#ask({ ...source, method }, Buffer.from(JSON.stringify(params)));
      if (reply.kind === 'pass') return PASS;
      if (reply.kind !== 'mutated') return denialOf(reply, UNSHOWN);
      return { kind: 'pass', params: parseExact(reply.payload) as JsonObject, by: reply.by };
    } catch {
      return failed('cannot read a message that is nested this deeply', UNSHOWN);
    }
  }

  close(): void {
    this.#link.close();
    this.#processors.keepOnly([]);
  }

  async #ask(check: Omit<Check, 'params'>, input: JsonObject | Buffer, isWhole = false): Promise<LinkReply> {
    const [{ route, workspace }, isResult] = [check, Buffer.isBuffer(input)];
    const { payload, cutMark, user, annotations }: Partial<CheckRequest> = Buffer.isBuffer(input)
      ? { payload: input }
      : factsFor(check, input, isWhole);
    const request = {
      id: 0,
      server: route.name,
      policyKey: policyKey(route),
      sharedKey: sharedKey(workspace),
      method: check.method,
      isResult,
      payload,
      cutMark,
      workspace: workspace.name,
      user,
      annotations,
      callerHost: workspace.callerHost,
      traceparent: check.traceparent,
    };
    const reply = await this.#link.ask(request, check.cancellation);
    if (reply.kind === 'abridged' && cutMark) return this.#ask(check, input, true);
    if (reply.kind !== 'unknown') return reply;
    // A sidecar that restarted, or whose watch skipped a change, never sees a policy that has been replaced.
    const newer = {
      route: this.#routes.get(route.name) ?? route,
      workspace: this.#workspaces.get(workspace.name) ?? workspace,
    };
    const differs = policyKey(newer.route) !== request.policyKey || sharedKey(newer.workspace) !== request.sharedKey;
    return differs ? this.#ask({ ...check, ...newer }, input, isWhole) : reply;
  }
}
