// Deny rules: CEL over `tool`, `args` and `workspace`.
import { Environment, type ASTNode } from '@marcbachmann/cel-js';
import type { DenyRule } from '../crds/guardrails.ts';
import type { JsonObject } from '../json/exact.ts';
import { Loops } from './rule-loops.ts';
import { MATCH_FUNCTION, Patterns } from './rule-patterns.ts';
import { contextOf } from './rule-values.ts';

export interface Denial {
  /** Such as `deny[0]`. */
  by: string;
  message: string;
}

export interface RuleFault {
  /** The rule's place in `spec.guardrails.deny`. */
  index: number;
  /** What is wrong with its `when`. */
  reason: string;
  /** The same, after the name of the field. */
  message: string;
}

export interface DenyRules {
  /** While there are any, every call is denied. */
  faults: RuleFault[];
  /** `params` are those of a tools/call, from `parseExact`. */
  judge(params: JsonObject, workspace: string): Denial | undefined;
}

const baseEnvironment = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
  .registerVariable('tool', 'string')
  .registerVariable('args', 'map<string, dyn>')
  .registerVariable('workspace', 'string');

type Condition = (context: object) => unknown;

function* nodesOf(part: unknown): Generator<ASTNode> {
  if (Array.isArray(part)) for (const item of part) yield* nodesOf(item);
  else if (typeof part === 'object' && part !== null && 'op' in part && 'args' in part) {
    yield part as ASTNode;
    yield* nodesOf(part.args);
  }
}

function compile(when: string, environment: Environment, patterns: Patterns, loops: Loops): Condition {
  const condition = environment.parse(when);
  for (const node of nodesOf(condition.ast)) {
    patterns.takeOver(node);
    loops.limit(node);
  }
  const { error, type } = condition.check();
  if (error) throw error;
  if (type !== 'bool' && type !== 'dyn') throw new Error(`it gives ${type}, not true or false`);
  return condition;
}

function summary(error: unknown): string {
  const [line = ''] = (error instanceof Error ? error.message : String(error)).split('\n', 1);
  return line.replaceAll(MATCH_FUNCTION, 'matches').slice(0, 200);
}

export function compileDenyRules(rules: DenyRule[] = []): DenyRules {
  const faults: RuleFault[] = [];
  const patterns = new Patterns();
  const loops = new Loops(() => performance.now() - patterns.spentMs);
  const environment = baseEnvironment
    .clone()
    .registerFunction(`string.${MATCH_FUNCTION}(string): bool`, (text: string, pattern: string) =>
      patterns.matches(text, pattern),
    );
  const compiled = rules.flatMap(({ when, message }, index) => {
    const by = `deny[${index}]`;
    try {
      return {
        condition: compile(when, environment, patterns, loops),
        by,
        message: message ?? `This call is denied by the rule ${by}.`,
      };
    } catch (error) {
      const reason = `does not compile: ${summary(error)}`;
      faults.push({ index, reason, message: `spec.guardrails.${by}.when ${reason}` });
      return [];
    }
  });

  function judge(params: JsonObject, workspace: string): Denial | undefined {
    if (faults[0]) {
      return { by: `deny[${faults[0].index}]`, message: `This server's calls are refused: ${faults[0].message}` };
    }
    patterns.beginCall();
    loops.beginCall();
    let context: object | undefined;
    for (const { condition, by, message } of compiled) {
      try {
        const answer = condition((context ??= contextOf(params, workspace)));
        if (answer === true) return { by, message };
        if (answer !== false) throw new Error('it gave neither true nor false');
      } catch (error) {
        return { by, message: `${message} (The rule could not judge this call: ${summary(error)}.)` };
      }
    }
    return undefined;
  }
  return { faults, judge };
}
