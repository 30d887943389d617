// Compiles and evaluates deny rules, which are CEL over `tool`, `args`, `workspace` and `user`.
import { Environment, type ASTNode } from '@marcbachmann/cel-js';
import type { DenyRule } from '../../crds/guardrails.ts';
import type { JsonObject } from '../../json/exact.ts';
import { prefixedNames } from '../grants/names.ts';
import { userOf, type User } from '../person.ts';
import { beforeEachIteration, redirectMethod, REPLACEMENTS, withOriginalNames } from './cel-patches.ts';
import { LoopLimit } from './loops.ts';
import { isNode, mentionsIn, type Mention } from './mentions.ts';
import { Patterns } from './patterns.ts';
import { split } from './splits.ts';
import { contextOf, type Context } from './values.ts';

export interface Denial {
  /** The rule's name, such as `deny[0]`. */
  by: string;
  message: string;
}

export interface RuleFault {
  /** The rule's place in `spec.guardrails.deny`. */
  index: number;
  /** What is wrong with the rule's `when`. */
  reason: string;
  /** `reason`, with the path of the field in front. */
  message: string;
}

export interface DenyRules {
  /** While there are faults, every call is denied. */
  faults: RuleFault[];
  /** The quoted strings of the rules that compile. */
  mentions: (Mention & { by: string })[];
  /** `params` are those of a tools/call, from `parseExact`. */
  evaluate(params: JsonObject, workspace: string, user?: User): Denial | undefined;
}

const baseEnvironment = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
  .registerVariable('tool', 'string')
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
function namesToTry(tool: string, server: string, prefixed: Mention[]): string[] {
  const meant = prefixed.filter(({ picks }) => !picks(tool));
  if (meant.length === 0) return [tool];
  return [tool, ...prefixedNames(server, tool).filter((name) => meant.some(({ picks }) => picks(name)))];
}

/** `server` is needed only to evaluate calls. */
export function compileDenyRules(rules: DenyRule[] = [], server = ''): DenyRules {
  const faults: RuleFault[] = [];
  const patterns = new Patterns();
  const loops = new LoopLimit(() => performance.now() - patterns.spentMs);
  const environment = baseEnvironment
    .clone()
    .registerFunction(`string.${REPLACEMENTS.matches}(string): bool`, (text: string, pattern: string) =>
      patterns.matches(text, pattern),
    );
  const compiled = rules.flatMap(({ when, message }, index) => {
    const by = `deny[${index}]`;
    try {
      const { condition, mentions } = compile(when, environment, patterns, loops);
      const prefixed = server ? mentions.filter(({ text }) => text.includes(`${server}_`)) : [];
      return { condition, mentions, prefixed, by, message: message ?? `This call is denied by the rule ${by}.` };
    } catch (error) {
      const reason = `does not compile: ${summary(error)}`;
      faults.push({ index, reason, message: `spec.guardrails.${by}.when ${reason}` });
      return [];
    }
  });

  function evaluate(params: JsonObject, workspace: string, user = userOf()): Denial | undefined {
    if (faults[0]) {
      return { by: `deny[${faults[0].index}]`, message: `This server's calls are refused: ${faults[0].message}` };
    }
    patterns.beginCall();
    loops.beginCall();
    let context: Context | undefined;
    for (const { condition, prefixed, by, message } of compiled) {
      try {
        const call = (context ??= contextOf(params, workspace, user));
        const denies = (tool: string): boolean => holds(condition, tool === call.tool ? call : { ...call, tool });
        if (namesToTry(call.tool, server, prefixed).some(denies)) return { by, message };
      } catch (error) {
        return { by, message: `${message} (The rule could not judge this call: ${summary(error)}.)` };
      }
    }
    return undefined;
  }
  const mentions = compiled.flatMap((rule) => rule.mentions.map((mention) => ({ ...mention, by: rule.by })));
  return { faults, mentions, evaluate };
}
