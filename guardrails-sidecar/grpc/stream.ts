// Serves the batched stream of checks that Cortex's own gateway uses.
import type { ServerDuplexStream } from '@grpc/grpc-js';
import { batcher } from './batch.ts';
import { POLICY_WAIT_MS, type Answer, type Answers, type CheckRequest, type CheckRequests } from './contract.ts';
import { evaluate } from '../evaluate.ts';
import type { Policies } from '../policies.ts';
import type { Scheduler } from './scheduler.ts';

export type CheckStream = ServerDuplexStream<CheckRequests, Answers>;

export function serveStream(stream: CheckStream, policies: Policies, scheduler: Scheduler): void {
  const send = batcher<Answer>((answers) => stream.writable && stream.write({ answers }));
  /** Requests whose policy has not arrived yet. */
  const waiting = new Map<CheckRequest, NodeJS.Timeout>();

  const answer = (request: CheckRequest): boolean => {
    const [policy, shared] = [policies.at(request.server, request.policyKey), policies.shared(request.sharedKey)];
    if (!policy || !shared) return false;
    scheduler.add(request.workspace ?? '', () => {
      if (stream.cancelled) return;
      const verdict = evaluate(policies, policy, shared, request);
      send({ id: request.id, ...verdict }, verdict.kind === 'mutated' ? verdict.payload : undefined);
    });
    return true;
  };

  const giveUp = (request: CheckRequest): void => {
    waiting.delete(request);
    send({ id: request.id, kind: 'unknown' });
  };

  const stopListening = policies.onUpdate(() => {
    // An empty batch tells the gateway that the sidecar has a table.
    stream.write({});
    for (const [request, timer] of waiting) {
      if (!answer(request)) continue;
      clearTimeout(timer);
      waiting.delete(request);
    }
  });

  if (policies.loaded) stream.write({});
  stream.on('data', ({ requests = [] }: CheckRequests) => {
    for (const request of requests) {
      if (!answer(request)) waiting.set(request, setTimeout(giveUp, POLICY_WAIT_MS, request));
    }
  });
  stream.on('end', () => setImmediate(() => stream.end()));
  stream.on('close', () => {
    stopListening();
    for (const timer of waiting.values()) clearTimeout(timer);
  });
}
