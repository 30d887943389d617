// Deny rules as a server has them, judged for a caller with no person.
import type { JsonObject } from '../../../json/exact.ts';
import { userOf } from '../../person.ts';
import { annotationsOf } from '../annotations.ts';
import { compileRules, judge } from '../rules.ts';

export function denyRules(deny: { when: string; message?: string }[], server = '') {
  const rules = compileRules({ deny });
  function evaluate(params: JsonObject, workspace: string) {
    const outcome = judge([rules], params, { server, workspace, user: userOf(), annotations: annotationsOf() });
    return 'denial' in outcome ? outcome.denial : undefined;
  }
  return { ...rules, evaluate };
}
