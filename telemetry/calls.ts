// The record of one MCP call: its spans, its histograms and its audit line. Results never come here.
import { SpanKind, type Attributes, type Span } from '@opentelemetry/api';
import { randomBytes } from 'node:crypto';
import { flushed, type Logger } from './log.ts';
import { DURATION_BUCKETS, meter } from './metrics.ts';
import { AUDIT_MESSAGE, SENT_MESSAGE } from './pretty.ts';
import { endSpan, isTracing, parseTraceparent, startSpan, traceparentOf, validTraceparent } from './spans.ts';

/** `failed` is a guardrail that gave no answer. The last two are also the kinds of a guardrail's refusal. */
export type Decision = 'allowed' | 'rewritten' | 'denied' | 'failed';
export type Outcome = 'ok' | 'tool_error' | 'error' | 'denied' | 'timeout' | 'cancelled';

/** What an audit line says of the caller, besides the workspace. None of it goes into spans or metrics. */
export interface Who {
  person?: string;
  sub?: string;
  /** The name that the client gives itself. */
  client?: string;
  oauthClient?: string;
  address?: string;
  /** The peer that named `address` in X-Forwarded-For. */
  via?: string;
}

/** All but `workspace` may be just as the caller sent them. */
export interface CallStart {
  method: string;
  workspace?: string;
  who?: Who;
  /** For the audit line, already redacted. */
  arguments?: string;
  traceparent?: string;
  tracestate?: string;
  protocolVersion?: string;
  requestId?: string | number;
}

export interface CallEnd {
  outcome: Outcome;
  /** A JSON-RPC error code, or a short word in snake case. Default: the outcome, unless that is `ok`. */
  errorType?: string | number;
}

export interface Approval {
  /** The rules that asked. */
  askedBy: string;
  /** The reference of the request, unless the caller's user was asked in their client. */
  approval?: string;
  /** Who approved or refused. */
  decidedBy?: string;
}

export interface RecorderOptions {
  log: Logger;
  /** For the gateway, which alone knows who called and what was decided. */
  audit: boolean;
}

/** A call's id is this process's own prefix and a count. */
const PROCESS = `${randomBytes(6).toString('hex')}-`;
let sent = 0;

const OTHER = '_OTHER';
/** No server can have this name. */
const UNRESOLVED = '(none)';

const METHODS = new Set([
  'initialize',
  'server/discover',
  'ping',
  'logging/setLevel',
  'completion/complete',
  'subscriptions/listen',
  'tools/list',
  'tools/call',
  'prompts/list',
  'prompts/get',
  ...['list', 'templates/list', 'read', 'subscribe', 'unsubscribe'].map((verb) => `resources/${verb}`),
  ...['get', 'list', 'result', 'update', 'cancel'].map((verb) => `tasks/${verb}`),
]);

/** A server could be made to answer with any code, so only those that JSON-RPC and MCP assign become labels. */
const ERROR_TYPE = /^(?:-32700|-3260[0-3]|-320\d\d|[a-z_]{1,32})$/;

const durations = (name: string, description: string) =>
  meter.createHistogram(name, { unit: 's', description, advice: { explicitBucketBoundaries: DURATION_BUCKETS } });

const served = durations('mcp.server.operation.duration', 'From receiving a request until its answer.');
const dispatched = durations('mcp.client.operation.duration', 'From sending a request to a server until its answer.');

function errorLabel({ outcome, errorType }: CallEnd): string | undefined {
  if (errorType === undefined) return outcome === 'ok' ? undefined : outcome;
  return ERROR_TYPE.test(String(errorType)) ? String(errorType) : OTHER;
}

export class CallRecord {
  /** For a guardrail's check: this call's span, or the caller's while tracing is off. */
  readonly traceparent: string | undefined;
  readonly #options: RecorderOptions;
  readonly #began = performance.now();
  readonly #method: string;
  readonly #workspace: string | undefined;
  readonly #start: CallStart;
  #callId: string | undefined;
  readonly #span: Span | undefined;
  #clientSpan: Span | undefined;
  #dispatchedAt: number | undefined;
  #server: string | undefined;
  #tool: string | undefined;
  #prompt: string | undefined;
  #decision: Decision = 'allowed';
  #by: string | undefined;
  #approval: Approval | undefined;
  /** The fields of the audit line, once the call has ended. */
  #line: object | undefined;
  #ended = false;

  constructor(options: RecorderOptions, call: CallStart) {
    this.#options = options;
    this.#method = METHODS.has(call.method) ? call.method : OTHER;
    this.#workspace = call.workspace;
    this.#start = call;
    this.#span = isTracing() ? this.#serverSpan(call) : undefined;
    this.traceparent = this.#span ? traceparentOf(this.#span) : validTraceparent(call.traceparent);
  }

  /** These become labels, so they must come from the catalogue. Only a tool's or a prompt's name is kept. */
  resolved({ server, name }: { server?: string; name?: string }): void {
    this.#server = server;
    if (this.#method === 'tools/call' || this.#method.startsWith('tasks/')) this.#tool = name;
    if (this.#method === 'prompts/get') this.#prompt = name;
  }

  /** The last word counts, and rewrites add up. Without any, the call was allowed. */
  decided(decision: Decision, by?: string): void {
    const again = decision === 'rewritten' && this.#decision === decision;
    this.#by = again ? [this.#by, by].filter(Boolean).join(', ') : by;
    this.#decision = decision;
  }

  /** For a call that a rule wanted approved. */
  asked(approval: Approval): void {
    this.#approval = approval;
  }

  /** Resolves once standard output has a line for the call, so that a crash cannot hide a call that ran. */
  sending(): Promise<void> {
    const { who, arguments: given } = this.#start;
    const callId = (this.#callId = PROCESS + (++sent).toString(36));
    this.#options.log.info(
      {
        audit: true,
        callId,
        ...who,
        workspace: this.#workspace,
        server: this.#server,
        tool: this.#tool,
        arguments: given,
        ...this.#approval,
      },
      SENT_MESSAGE,
    );
    return flushed();
  }

  /** Returns the traceparent to send to the server. */
  dispatch(transport: 'stdio' | 'http' | 'sse'): string | undefined {
    this.#dispatchedAt ??= performance.now();
    if (!this.#span?.isRecording()) return this.traceparent;
    this.#clientSpan ??= startSpan(this.#spanName(), this.#span.spanContext(), {
      kind: SpanKind.CLIENT,
      attributes: { ...this.#labels(), 'network.transport': transport === 'stdio' ? 'pipe' : 'tcp' },
    });
    return traceparentOf(this.#clientSpan ?? this.#span);
  }

  /** Only the first end counts. */
  end(end: CallEnd, cause?: string): void {
    if (this.#ended) return;
    this.#ended = true;
    const now = performance.now();
    const errorType = errorLabel(end);
    if (this.#dispatchedAt !== undefined) {
      // A denial that follows a dispatch withholds a result which the server gave without fault.
      const serverError = end.outcome === 'denied' ? undefined : errorType;
      dispatched.record((now - this.#dispatchedAt) / 1000, this.#labels(serverError));
      endSpan(this.#clientSpan, serverError);
    }
    const labels = this.#labels(errorType);
    if (this.#options.audit) {
      labels['cortex.workspace'] = this.#workspace ?? UNRESOLVED;
      labels['cortex.decision'] = this.#decision;
      this.#line = this.#auditFields({ outcome: end.outcome, errorType }, cause);
      this.#options.log.info(this.#line, AUDIT_MESSAGE);
    }
    served.record((now - this.#began) / 1000, labels);
    if (this.#span?.isRecording()) this.#endServerSpan(this.#span, labels, errorType);
  }

  /** What the audit line says, or will say as far as that is known. */
  get fields(): object {
    return this.#line ?? this.#auditFields({});
  }

  #serverSpan({ traceparent, tracestate, protocolVersion, requestId }: CallStart): Span | undefined {
    return startSpan(this.#method, parseTraceparent(traceparent, tracestate), {
      kind: SpanKind.SERVER,
      attributes: {
        'mcp.method.name': this.#method,
        'mcp.protocol.version': protocolVersion?.slice(0, 16),
        'jsonrpc.request.id': requestId?.toString().slice(0, 64),
        'cortex.workspace': this.#workspace,
      },
    });
  }

  #endServerSpan(span: Span, labels: Attributes, errorType: string | undefined): void {
    span.updateName(this.#spanName()).setAttributes(labels);
    if (this.#tool !== undefined) span.setAttribute('gen_ai.operation.name', 'execute_tool');
    if (this.#by !== undefined) span.setAttribute('cortex.decision.by', this.#by);
    if (errorType?.startsWith('-')) span.setAttribute('rpc.response.status_code', errorType);
    endSpan(span, errorType);
  }

  #spanName(): string {
    const name = this.#tool ?? this.#prompt;
    return name === undefined ? this.#method : `${this.#method} ${name}`;
  }

  /** Only the gateway's series name a server, so that a query can leave out the adapters' count of the same calls. */
  #labels(errorType?: string): Record<string, string> {
    const labels: Record<string, string> = { 'mcp.method.name': this.#method };
    if (this.#options.audit) labels['cortex.server'] = this.#server ?? UNRESOLVED;
    if (this.#tool !== undefined) labels['gen_ai.tool.name'] = this.#tool;
    if (this.#prompt !== undefined) labels['gen_ai.prompt.name'] = this.#prompt;
    if (errorType !== undefined) labels['error.type'] = errorType;
    return labels;
  }

  #auditFields({ outcome, errorType }: Partial<CallEnd>, cause?: string): object {
    return {
      audit: true,
      callId: this.#callId,
      ...this.#start.who,
      workspace: this.#workspace,
      method: this.#method,
      server: this.#server,
      tool: this.#tool,
      prompt: this.#prompt,
      arguments: this.#start.arguments,
      decision: this.#decision,
      by: this.#by,
      ...this.#approval,
      outcome,
      errorType,
      cause,
      durationMs: Math.round((performance.now() - this.#began) * 10) / 10,
      traceId: this.traceparent?.slice(3, 35),
      spanId: this.traceparent?.slice(36, 52),
    };
  }
}
