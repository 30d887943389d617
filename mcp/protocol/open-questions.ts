// The questions of a legacy server that wait for a modern client, which fetches them and answers in a later request.
import { isObject, type JsonObject } from '../../json/exact.ts';
import { RELATED_TASK } from '../tasks/shapes.ts';
import { objectAt, type ServerRequest } from './call.ts';
import type { Cancellation } from './cancellation.ts';

export class OpenQuestions {
  readonly #byKey = new Map<string, { question: ServerRequest; answer: (value: unknown) => void }>();
  readonly #suffix: string;
  #asked = 0;

  /** Clients skip a key that they have answered, so keys that could meet earlier ones need a `suffix`. */
  constructor(suffix = '') {
    this.#suffix = suffix;
  }

  get size(): number {
    return this.#byKey.size;
  }

  /** In the shape of `inputRequests`. */
  get all(): JsonObject {
    return Object.fromEntries(Array.from(this.#byKey, ([key, { question }]) => [key, question]));
  }

  readonly ask = ({ method, params }: ServerRequest, withdrawn: Cancellation): Promise<unknown> => {
    const key = `${method.split('/')[0]}-${++this.#asked}${this.#suffix}`;
    const _meta = objectAt(params, '_meta') && { ...objectAt(params, '_meta'), [RELATED_TASK]: undefined };
    const question = { method, params: { ...params, _meta, elicitationId: undefined, task: undefined } };
    withdrawn.on(() => this.#byKey.delete(key));
    return new Promise((answer) => this.#byKey.set(key, { question, answer }));
  };

  /** Questions that are left unanswered stay open. */
  answer(answers: JsonObject): void {
    for (const [key, { answer }] of this.#byKey) {
      if (!isObject(answers[key])) continue;
      this.#byKey.delete(key);
      answer(answers[key]);
    }
  }
}
