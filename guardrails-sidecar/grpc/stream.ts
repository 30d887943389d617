// The batched entrance, for our own gateway.
import type { ServerDuplexStream } from '@grpc/grpc-js';
import { batcher } from './batch.ts';
import { POLICY_WAIT_MS, type Answer, type Answers, type Question, type Questions } from './contract.ts';
import { judge } from '../evaluate.ts';
import type { Policies } from '../policies.ts';
import type { Turns } from './turns.ts';

export function serveStream(stream: ServerDuplexStream<Questions, Answers>, policies: Policies, turns: Turns): void {
  const send = batcher<Answer>((answers) => stream.writable && stream.write({ answers }));
  const held = new Map<Question, NodeJS.Timeout>();

  const answer = (question: Question): boolean => {
    const policy = policies.at(question.server, question.policyKey);
    if (!policy) return false;
    turns.add(question.workspace ?? '', () => {
      if (stream.cancelled) return;
      const verdict = judge(policies, policy, question);
      send({ id: question.id, ...verdict }, verdict.kind === 'mutated' ? verdict.payload : undefined);
    });
    return true;
  };

  const giveUp = (question: Question): void => {
    held.delete(question);
    send({ id: question.id, kind: 'unknown' });
  };

  const stopListening = policies.onUpdate(() => {
    stream.write({});
    for (const [question, timer] of held) {
      if (!answer(question)) continue;
      clearTimeout(timer);
      held.delete(question);
    }
  });

  if (policies.loaded) stream.write({});
  stream.on('data', ({ questions = [] }: Questions) => {
    for (const question of questions) {
      if (!answer(question)) held.set(question, setTimeout(giveUp, POLICY_WAIT_MS, question));
    }
  });
  stream.on('end', () => setImmediate(() => stream.end()));
  stream.on('close', () => {
    stopListening();
    for (const timer of held.values()) clearTimeout(timer);
  });
}
