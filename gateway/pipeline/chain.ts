// The one way from a caller to a server, for every method and transport: resolve, grant, guardrails, dispatch, record.
import { RawObject } from '../../json/raw.ts';
import type { Call, Notification } from '../../mcp/protocol/call.ts';
import { CODE, RpcError } from '../../mcp/protocol/errors.ts';
import { beginRecord, endRecord, traced } from '../../mcp/trace.ts';
import type { CallRecord, CallRecorder } from '../../telemetry/calls.ts';
import type { Check, Guard, Refusal } from '../guardrails/guard.ts';
import { Masking } from '../guardrails/masking.ts';
import { RateLimits } from './filters/rate-limit.ts';
import { Unknown, ownName, ownNameOnceRead, serverFor, stillGranted, subjectOf } from './filters/resolve.ts';
import type { Server } from '../backends/mcp/backend.ts';
import { exposeNotificationUri, exposeResultUris } from '../catalogue/uris.ts';
import { isPinned, type GrantedCatalogue } from '../catalogue/granted.ts';

/** One call on its way to one server. */
interface Passage {
  view: GrantedCatalogue;
  server: Server;
  call: Call;
  record: CallRecord;
}

export const toolError = (text: string): RawObject =>
  RawObject.of({ content: [{ type: 'text', text }], isError: true });

/** A denied tool call is a result, so that the model reads the reason and can change course. */
function refuse({ call, record }: Passage, refusal: Refusal): RawObject {
  record.decided(refusal.kind, refusal.by);
  record.end({ outcome: refusal.kind === 'denied' ? 'denied' : 'error' });
  if (refusal.kind === 'failed') throw new RpcError(CODE.unavailable, refusal.message);
  if (call.method === 'tools/call') return toolError(refusal.message);
  throw new RpcError(CODE.denied, refusal.message, refusal.data);
}

function endFailed(record: CallRecord, error: RpcError): void {
  if (!(error instanceof Unknown) && error.code !== CODE.rateLimited) return endRecord(record, error);
  record.decided('denied', error instanceof Unknown ? 'grant' : 'rateLimit');
  record.end({ outcome: 'denied' });
}

function naming(server: Server, error: unknown): unknown {
  if (!(error instanceof RpcError) || (error.code !== CODE.unavailable && error.code !== CODE.overloaded)) return error;
  return new RpcError(error.code, `Server "${server.name}" is unavailable: ${error.message}`, error.data);
}

/** A subscription outlives the check of its grant, so each of its events is checked. */
function subscriptionEvents({ view, server, call }: Passage): Call['notify'] {
  return (notification) => {
    if (view.server(server.name) === server)
      call.notify(view.federated ? exposeNotificationUri(server.name, notification) : notification);
  };
}

export class Pipeline {
  readonly #guard: Guard;
  readonly #recorder: CallRecorder;
  readonly #rateLimits = new RateLimits();
  readonly #logs = new WeakMap<GrantedCatalogue, Masking>();

  constructor(guard: Guard, recorder: CallRecorder) {
    this.#guard = guard;
    this.#recorder = recorder;
  }

  async call(view: GrantedCatalogue, call: Call): Promise<RawObject> {
    const record = beginRecord(this.#recorder, call);
    let deadline: NodeJS.Timeout | undefined;
    try {
      const subject = subjectOf(call.method, call.params);
      const server = serverFor(view, subject);
      if (!server) throw new Unknown(subject);
      record.resolved({ server: server.name });
      deadline = setTimeout(timeOut, server.route.timeoutMs, server, call);
      const name =
        ownName(view, server, subject) ??
        (await ownNameOnceRead(view, server, subject, call).catch((error: unknown) => {
          throw naming(server, error);
        }));
      record.resolved({ server: server.name, name });
      const params = subject.renamed(name);
      const round =
        call.method === 'tools/call' ? this.#rateLimits.take(view.workspace, server.name, params) : undefined;
      const result = await this.#guarded({ view, server, call, record }, params);
      round?.ended(result);
      endRecord(record, result);
      return result;
    } catch (error) {
      endFailed(record, RpcError.from(error));
      throw error;
    } finally {
      clearTimeout(deadline);
    }
  }

  /** Delivers a log line that belongs to no call. */
  log(view: GrantedCatalogue, server: Server, notification: Notification): void {
    // Nobody asked for such a line, so a pinned server could use it to put unreviewed text before an agent.
    if (isPinned(server)) return;
    const masking = this.#logs.getOrInsertComputed(view, () => new Masking(this.#guard));
    masking.notify({ route: server.route, workspace: view.workspace }, notification, (masked) => {
      if (view.server(server.name) === server) view.tell(masked);
    });
  }

  async #guarded(passage: Passage, params: Call['params']): Promise<RawObject> {
    const { view, server, call, record } = passage;
    const { method } = call;
    const check: Check = {
      route: server.route,
      workspace: view.workspace,
      method,
      params,
      traceparent: record.traceparent,
      cancellation: call.cancellation,
    };
    const verdict = await call.cancellation.race(this.#guard.request(check));
    if (verdict.kind !== 'pass') return refuse(passage, verdict);
    if (verdict.params) record.decided('rewritten', verdict.by);
    if (verdict.params && !stillGranted(view, server, subjectOf(method, verdict.params))) {
      const message = 'A guardrail turned this call into one that the workspace was not granted.';
      return refuse(passage, { kind: 'denied', by: 'grant', message });
    }

    const { target } = server.route;
    const meta = traced(call, record.dispatch(target.kind === 'stdio' ? 'stdio' : target.transport));
    const notify = method === 'resources/subscribe' ? subscriptionEvents(passage) : call.notify;
    const outgoing = { ...call, params: verdict.params ?? params, meta, notify, headers: verdict.headers };
    // A subscription may outlive the spec that had no redaction.
    const masked = check.route.guardrails.redactSecrets || method === 'resources/subscribe';
    let result: RawObject;
    try {
      result = await (masked ? this.#callMasked(server, outgoing, check) : server.call(outgoing));
    } catch (error) {
      throw naming(server, error);
    }
    return this.#guard.readsResult(check.route, method)
      ? this.#judged(passage, check, result)
      : exposed(passage, result);
  }

  async #callMasked(server: Server, call: Call, check: Check): Promise<RawObject> {
    const { cancellation } = call;
    const masking = new Masking(this.#guard);
    const notify = (notification: Notification): void => {
      masking.notify(
        check.route.guardrails.redactSecrets ? check : { ...check, route: server.route },
        notification,
        call.notify,
      );
    };
    try {
      const result = await server.call({ ...call, notify, ask: call.ask && masking.asker(check, call.ask) });
      await cancellation.race(masking.settled);
      return result;
    } catch (error) {
      throw cancellation.reason ?? (await cancellation.race(masking.error(check, RpcError.from(error))));
    }
  }

  async #judged(passage: Passage, check: Check, result: RawObject): Promise<RawObject> {
    const verdict = await passage.call.cancellation.race(this.#guard.response(check, result.toBuffer()));
    if (verdict.kind !== 'pass') return refuse(passage, verdict);
    if (verdict.result) passage.record.decided('rewritten', verdict.by);
    return exposed(passage, verdict.result ? RawObject.scan(verdict.result) : result);
  }
}

/** The links of a server with no resources lead outside MCP, and stay as they are. */
function exposed({ view, server, call }: Passage, result: RawObject): RawObject {
  const readable = view.federated && server.upstream.catalogue.description?.capabilities.resources;
  return readable ? exposeResultUris(server.name, call.method, result) : result;
}

function timeOut({ name, route }: Server, call: Call): void {
  const message = `Server "${name}" did not answer within its timeout of ${route.timeoutMs / 1000}s`;
  call.cancellation.cancel(new RpcError(CODE.timeout, message));
}
