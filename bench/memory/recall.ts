// How much of the evidence for LoCoMo's questions a search finds, beside plain BM25. docs/memory-search.md has the method.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { testMongod } from '../../memory/testing/mongod.ts';
import { plainBm25 } from '../rig/bm25.ts';
import { printTable, whole } from '../rig/figures.ts';
import { startApi, type Caller } from './api.ts';

interface Sample {
  conversation: Record<string, string | { speaker: string; dia_id: string; text: string }[]>;
  qa: { question: string; evidence: string[]; category: number }[];
}

interface Conversation {
  turns: { id: string; sessionId: string; content: string }[];
  questions: { question: string; evidence: Set<string> }[];
}

/** Gives the ids of the ten turns that best answer a question. */
type Find = (question: string) => Promise<(string | undefined)[]>;

/** Questions of this category have no answer in the conversation. */
const ADVERSARIAL = 5;

function conversationOf({ conversation, qa }: Sample): Conversation {
  const turns = Object.entries(conversation).flatMap(([sessionId, said]) =>
    typeof said === 'string'
      ? []
      : said.map(({ speaker, dia_id: id, text }) => ({ id, sessionId, content: `${speaker}: ${text}` })),
  );
  const questions = qa
    .filter(({ category }) => category !== ADVERSARIAL)
    .map(({ question, evidence }) => ({ question, evidence: new Set(evidence.join(' ').match(/D\d+:\d+/g)) }));
  return { turns, questions: questions.filter(({ evidence }) => evidence.size > 0) };
}

async function recallOf(
  name: string,
  finderFor: (conversation: Conversation, at: number) => Promise<Find>,
): Promise<string[]> {
  const sums = new Map([
    [5, 0],
    [10, 0],
  ]);
  for (const [at, conversation] of conversations.entries()) {
    const find = await finderFor(conversation, at);
    for (const { question, evidence } of conversation.questions) {
      const found = await find(question);
      for (const [first, sum] of sums)
        sums.set(first, sum + evidence.intersection(new Set(found.slice(0, first))).size / evidence.size);
    }
  }
  return [name, ...sums.values().map((sum) => `${((100 * sum) / questions).toFixed(1)}%`)];
}

async function store(caller: Caller, { turns }: Conversation): Promise<Find> {
  const ids = new Map<string, string>();
  for (const { id, ...message } of turns)
    ids.set((await caller.call<{ id: string }>('episodes', { body: { ...message, role: 'user' } })).id, id);
  return async (question) => (await caller.search(question, 10)).map(({ id }) => ids.get(id));
}

const [folder] = process.argv.slice(2);
if (!folder) throw new Error('name a checkout of snap-research/LoCoMo');
// The other five were used for tuning.
const conversations = (JSON.parse(readFileSync(join(folder, 'data/locomo10.json'), 'utf8')) as Sample[])
  .slice(0, 5)
  .map(conversationOf);
const questions = conversations.flatMap((one) => one.questions).length;

await using mongod = await testMongod();
await using withModel = await startApi(mongod.uri('meaning'));
await using without = await startApi(mongod.uri('words'), join(folder, 'no-models'));
printTable(
  [`${whole(questions)} questions`, 'recall at 5', 'recall at 10'],
  [
    await recallOf('Plain BM25', async ({ turns }) => {
      const bm25 = plainBm25(turns.map(({ content }) => content));
      return async (question) => bm25(question, 10).map((at) => turns[at]?.id);
    }),
    await recallOf('Cortex, with no model', (conversation, at) => store(without.as(`talk-${at}`), conversation)),
    await recallOf('Cortex', async (conversation, at) => {
      const find = await store(withModel.as(`talk-${at}`), conversation);
      await withModel.as(`talk-${at}`).embedded();
      return find;
    }),
  ],
);
