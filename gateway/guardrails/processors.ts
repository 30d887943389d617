// Asks third-party processors, one after another over the unary ExtMCP contract.
import { isUtf8 } from 'node:buffer';
import { status, type Client } from '@grpc/grpc-js';
import { extMcp, MAX_MESSAGE_BYTES } from '../../guardrails-sidecar/grpc/contract.ts';
import type { McpMessage, McpResult, Struct } from '../../guardrails-sidecar/grpc/contract.ts';
import { isObject, parseExact, type JsonObject } from '../../json/exact.ts';
import { isToolCall } from '../../mcp/protocol/methods.ts';
import { userOf, type User } from '../../routes/person.ts';
import { durationMs, type ProcessorSpec, type ServerRoute } from '../../routes/table.ts';
import type { Logger } from '../../telemetry/log.ts';
import { meter } from '../../telemetry/metrics.ts';
import { openChannel } from './channel.ts';
import { FairQueue } from './fair-queue.ts';
import { editHeaders, headerChanges, type HeaderEdits } from './headers.ts';
import type { Check, Denial, RequestVerdict, ResponseVerdict } from './verdicts.ts';

type Phase = 'request' | 'response';

/** A valid answer that lets the call go on. */
interface Passed {
  kind: 'pass';
  result: McpResult;
  mutated?: JsonObject;
}

const MiB = 1024 * 1024;
/** `atOnce` starts low, since other workspaces' checks would time out behind a burst at a serial processor. */
const SHARE = { atOnce: 4, sendingBytes: 32 * MiB, waitingBytes: 96 * MiB };

const failures = meter.createCounter('cortex.processor.failures', {
  description: 'Checks to which a processor gave no valid answer, whatever its failure mode.',
});

export function processorsFor(route: ServerRoute, method: string, phase: Phase): ProcessorSpec[] {
  return (route.guardrails.processors ?? []).filter(({ methods }) => {
    const when = methods[method] ?? methods[`${method.split('/', 1)[0]}/*`] ?? methods['*'];
    return when === phase || when === 'full';
  });
}

const nameOf = ({ address }: ProcessorSpec): string => `processor ${address}`;

function parsed(bytes: Buffer | undefined): unknown {
  try {
    return bytes && isUtf8(bytes) ? parseExact(bytes) : undefined;
  } catch {
    return undefined;
  }
}

function readAnswer(result: McpResult, by: string): Passed | Denial {
  if (result.error) {
    const message = result.error.reason || 'This call is denied by a guardrail.';
    return { kind: 'denied', by, message, data: parsed(result.error.mcpError) };
  }
  if (!result.mutated && result.pass) return { kind: 'pass', result };
  const mutated = parsed(result.mutated);
  if (!isObject(mutated)) throw new Error('its answer is neither a pass, a denial nor a JSON object');
  return { kind: 'pass', result, mutated };
}

function structOf({ sub, email, name, groups }: User): Struct {
  const text = (stringValue: string): { stringValue: string } => ({ stringValue });
  return {
    fields: {
      sub: text(sub),
      email: text(email),
      name: text(name),
      groups: { listValue: { values: groups.map(text) } },
    },
  };
}

export class Processors {
  readonly #log: Logger;
  readonly #links = new Map<string, { client: Client; queue: FairQueue }>();
  readonly #failing = new Set<string>();
  readonly #metadata = new WeakMap<Check, Struct['fields']>();

  constructor(log: Logger) {
    this.#log = log;
  }

  /** Closes the connections that no route names. A connection that still has checks stays until the next table. */
  keepOnly(routes: ServerRoute[]): void {
    const named = new Set(routes.flatMap(({ guardrails }) => guardrails.processors ?? []).map((one) => one.address));
    for (const [address, { client, queue }] of this.#links) {
      if (!queue.prune() || named.has(address)) continue;
      client.close();
      this.#links.delete(address);
      this.#failing.delete(address);
    }
  }

  async request(check: Check): Promise<RequestVerdict> {
    const verdict: RequestVerdict = { kind: 'pass' };
    const edits: HeaderEdits = new Map();
    for (const processor of processorsFor(check.route, check.method, 'request')) {
      // The caller's headers and the route's are left out, because they hold credentials.
      const headers = Object.entries({ traceparent: check.traceparent, ...headerChanges(edits).set });
      const answer = await this.#ask(processor, check, {
        mcpRequest: Buffer.from(JSON.stringify(verdict.params ?? check.params)),
        headers: headers.flatMap(([key, value]) => (value === undefined ? [] : { key, value: Buffer.from(value) })),
      });
      if (answer.kind !== 'pass') return answer;
      if (answer.mutated) Object.assign(verdict, { params: answer.mutated, by: nameOf(processor) });
      const { headerMutation = {}, metadata } = answer.result;
      if (metadata) this.#metadata.set(check, { ...this.#metadata.get(check), ...metadata.fields });
      const ignored = editHeaders(edits, headerMutation, check.route);
      if (ignored > 0) this.#log.warn({ processor: processor.address, ignored }, 'header changes are not allowed');
    }
    return edits.size > 0 ? { ...verdict, headers: headerChanges(edits) } : verdict;
  }

  async response(check: Check, result: Buffer): Promise<ResponseVerdict> {
    const verdict: ResponseVerdict = { kind: 'pass' };
    for (const processor of processorsFor(check.route, check.method, 'response')) {
      const answer = await this.#ask(processor, check, { mcpResponse: verdict.result ?? result });
      if (answer.kind !== 'pass') return answer;
      // The result is serialized again, because a line break in the processor's bytes would end an SSE event.
      if (answer.mutated) verdict.result = Buffer.from(JSON.stringify(answer.mutated));
      if (answer.mutated) verdict.by = nameOf(processor);
    }
    return verdict;
  }

  async #ask(processor: ProcessorSpec, check: Check, payload: McpMessage): Promise<Passed | Denial> {
    const { address, failureMode } = processor;
    const message = { serviceNames: [check.route.name], method: check.method, metadataContext: this.#context(check) };
    try {
      const answer = readAnswer(await this.#call(processor, check, { ...message, ...payload }), nameOf(processor));
      this.#failing.delete(address);
      return answer;
    } catch (error) {
      const reason = (error as Error).message;
      if (check.cancellation?.reason) return { kind: 'failed', by: nameOf(processor), message: reason };
      failures.add(1, { 'cortex.server': check.route.name, 'cortex.processor': address });
      if (!this.#failing.has(address)) this.#log.warn({ processor: address, reason, failureMode }, 'a processor fails');
      this.#failing.add(address);
      if (failureMode === 'failOpen') return { kind: 'pass', result: {} };
      const advice = payload.mcpRequest ? 'Try again shortly.' : 'The call was run, and its result is withheld.';
      const message = `A guardrail of ${check.route.name} could not check this call: ${reason}. ${advice}`;
      return { kind: 'failed', by: nameOf(processor), message };
    }
  }

  /** The check of a result carries no params, so only this context ties the result to its request. */
  #context(check: Check): Struct {
    const { workspace, person, params, traceparent } = check;
    const fields: Struct['fields'] = { workspace: { stringValue: workspace.name } };
    if (isToolCall(check) && typeof params.name === 'string') fields.tool = { stringValue: params.name };
    if (person) fields.user = { structValue: structOf(userOf(person)) };
    if (traceparent) fields.traceparent = { stringValue: traceparent };
    const earlier = this.#metadata.get(check);
    if (earlier) fields.mcpGuardrails = { structValue: { fields: earlier } };
    return { fields };
  }

  #call({ address, timeout, failureMode }: ProcessorSpec, check: Check, message: McpMessage): Promise<McpResult> {
    const { client, queue } = this.#links.getOrInsertComputed(address, () => ({
      client: openChannel(address, { 'grpc.max_receive_message_length': MAX_MESSAGE_BYTES }),
      queue: new FairQueue(SHARE),
    }));
    const { path, requestSerialize, responseDeserialize } =
      extMcp[message.mcpRequest ? 'CheckRequest' : 'CheckResponse'];
    const timeoutMs = durationMs(timeout);
    return new Promise((resolve, reject) => {
      const start = (done: () => void): void => {
        const options = { deadline: Date.now() + timeoutMs };
        client.makeUnaryRequest(path, requestSerialize, responseDeserialize, message, options, (error, result) => {
          // The error's own text is left out, because it comes from the processor and may quote the payload.
          if (error) reject(new Error(`gRPC status ${status[error.code]}`));
          else resolve(result ?? {});
          done();
        });
      };
      queue.add({
        workspace: check.workspace.name,
        bytes: (message.mcpRequest ?? message.mcpResponse)?.length ?? 0,
        cancellation: check.cancellation,
        // A processor that hangs must not hold up the calls that may go on without it.
        waitMs: failureMode === 'failOpen' ? timeoutMs : undefined,
        slackMs: timeoutMs / 4,
        start,
        refuse: () => reject(new Error("it is busy with this workspace's other calls")),
      });
    });
  }
}
