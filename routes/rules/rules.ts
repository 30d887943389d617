// Compiles and evaluates the deny and ask rules of one level. Their conditions are CEL.
import { Environment, type ASTNode } from '@marcbachmann/cel-js';
import type { Approvers, Rule, SharedGuardrails } from '../../crds/guardrails.ts';
import type { JsonObject } from '../../json/exact.ts';
import { prefixedNames } from '../grants/names.ts';
import { beforeEachIteration, redirectMethod, REPLACEMENTS, withOriginalNames } from './cel-patches.ts';
import { LoopLimit } from './loops.ts';
import { isNode, mentionsIn, type Mention } from './mentions.ts';
import { Patterns } from './patterns.ts';
import { split } from './splits.ts';
import { contextOf, type Context, type Facts } from './values.ts';

/** A rule that is true of a call. */
export interface Match {
  /** The rule's name, such as `deny[0]` or `workspace.ask[1]`. */
  by: string;
  message: string;
  approvers?: Approvers;
}

export interface RuleFault {
  /** The way to the rule's `when` from `guardrails`. */
  path: [kind: string, index: number, field: 'when'];
  /** What is wrong with it. */
  reason: string;
  /** `reason`, with the path of the field in front. */
  message: string;
}

/** A rule that fails denies, or asks, as if it were true. */
export interface Rules {
  /** While there are faults, every call is denied. */
  faults: RuleFault[];
  /** The quoted strings of the rules that compile. */
  mentions: (Mention & { by: string })[];
  /** Gives the first deny rule that is true, or else every ask rule that is. `call` is asked for only when needed. */
  evaluate(call: () => Context): { denial: Match } | { asks: Match[] };
}

/** Where rules stand. A server's own have no word for it in their names. */
export type Level = 'settings' | 'workspace' | 'server';

const baseEnvironment = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
  .registerVariable('server', 'string')
  .registerVariable('tool', 'string')
  .registerVariable({
    name: 'annotations',
    schema: { readOnlyHint: 'bool', destructiveHint: 'bool', idempotentHint: 'bool', openWorldHint: 'bool' },
  })
  .registerVariable('args', 'map<string, dyn>')
  .registerVariable('workspace', 'string')
  .registerVariable({
    name: 'user',
    schema: { sub: 'string', email: 'string', name: 'string', groups: 'list<string>' },
  })
  .registerFunction(`string.${REPLACEMENTS.split}(string): list<string>`, split)
  .registerFunction(`string.${REPLACEMENTS.split}(string, int): list<string>`, split);

type Condition = (context: object) => unknown;

function* nodesOf(part: unknown): Generator<ASTNode> {
  if (Array.isArray(part)) for (const item of part) yield* nodesOf(item);
  else if (isNode(part)) {
    yield part;
    yield* nodesOf(part.args);
  }
}

function compile(when: string, environment: Environment, patterns: Patterns, loops: LoopLimit) {
  const condition = environment.parse(when);
  const mentions = mentionsIn(condition.ast);
  for (const node of nodesOf(condition.ast)) {
    patterns.prepare(node);
    redirectMethod(node);
    beforeEachIteration(node, () => loops.iterate());
  }
  const { error, type } = condition.check();
  if (error) throw error;
  if (type !== 'bool' && type !== 'dyn') throw new Error(`it gives ${type}, not true or false`);
  return { condition, mentions };
}

function holds(condition: Condition, context: Context): boolean {
  const answer = condition(context);
  if (typeof answer !== 'boolean') throw new Error('it gave neither true nor false');
  return answer;
}

function summary(error: unknown): string {
  const [line = ''] = (error instanceof Error ? error.message : String(error)).split('\n', 1);
  return withOriginalNames(line).slice(0, 200);
}

/**
 * The tool's own name, and then each name that clients show for it and the rule is written with. A rule denies when it
 * is true for any of these names, so a prefixed name can close a tool and never open one.
 */
function namesToTry({ tool, server }: Context, mentions: Mention[]): string[] {
  const meant = mentions.filter(({ text, picks }) => server !== '' && text.includes(`${server}_`) && !picks(tool));
  if (meant.length === 0) return [tool];
  return [tool, ...prefixedNames(server, tool).filter((name) => meant.some(({ picks }) => picks(name)))];
}

interface Compiled {
  condition: Condition;
  mentions: Mention[];
  match: Match;
}

function matchOf({ condition, mentions, match }: Compiled, call: () => Context): Match | undefined {
  try {
    const context = call();
    const isTrue = (tool: string): boolean => holds(condition, tool === context.tool ? context : { ...context, tool });
    return namesToTry(context, mentions).some(isTrue) ? match : undefined;
  } catch (error) {
    return { ...match, message: `${match.message} (The rule could not judge this call: ${summary(error)}.)` };
  }
}

const DEFAULT_MESSAGES = { deny: 'This call is denied by the rule', ask: 'This call needs approval, by the rule' };
const REFUSED = { server: "This server's calls", workspace: "This workspace's calls", settings: 'All calls' };

export function compileRules(guardrails: SharedGuardrails = {}, level: Level = 'server'): Rules {
  const faults: RuleFault[] = [];
  const patterns = new Patterns();
  const loops = new LoopLimit(() => performance.now() - patterns.spentMs);
  const environment = baseEnvironment
    .clone()
    .registerFunction(`string.${REPLACEMENTS.matches}(string): bool`, (text: string, pattern: string) =>
      patterns.matches(text, pattern),
    );
  const nameOf = (kind: string, index: number): string => `${level === 'server' ? '' : `${level}.`}${kind}[${index}]`;
  const compileAll = (kind: 'deny' | 'ask'): Compiled[] =>
    (guardrails[kind] ?? []).flatMap(({ when, message, approvers }: Rule, index) => {
      const by = nameOf(kind, index);
      try {
        const match = { by, message: message ?? `${DEFAULT_MESSAGES[kind]} ${by}.`, ...(approvers && { approvers }) };
        return { ...compile(when, environment, patterns, loops), match };
      } catch (error) {
        const [reason, field] = [
          `does not compile: ${summary(error)}`,
          level === 'settings' ? 'guardrails' : 'spec.guardrails',
        ];
        faults.push({ path: [kind, index, 'when'], reason, message: `${field}.${kind}[${index}].when ${reason}` });
        return [];
      }
    });
  const [deny, ask] = [compileAll('deny'), compileAll('ask')];

  function evaluate(call: () => Context): ReturnType<Rules['evaluate']> {
    const [fault] = faults;
    if (fault)
      return {
        denial: {
          by: nameOf(fault.path[0], fault.path[1]),
          message: `${REFUSED[level]} are refused: ${fault.message}`,
        },
      };
    patterns.beginCall();
    loops.beginCall();
    for (const rule of deny) {
      const denial = matchOf(rule, call);
      if (denial) return { denial };
    }
    return { asks: ask.flatMap((rule) => matchOf(rule, call) ?? []) };
  }
  const mentions = [...deny, ...ask].flatMap((rule) =>
    rule.mentions.map((mention) => ({ ...mention, by: rule.match.by })),
  );
  return { faults, mentions, evaluate };
}

/** Rules add up: a denial at any level stands, and otherwise every rule that asks has to be satisfied. */
export function judge(levels: Rules[], params: JsonObject, facts: Facts): ReturnType<Rules['evaluate']> {
  let context: Context | undefined;
  const call = (): Context => (context ??= contextOf(params, facts));
  const asks: Match[] = [];
  for (const level of levels) {
    const outcome = level.evaluate(call);
    if ('denial' in outcome) return outcome;
    asks.push(...outcome.asks);
  }
  return { asks };
}
