// Asks the caller's own user about a call, in their client. The call waits meanwhile, in either era.
import { isObject } from '../../json/exact.ts';
import { lackedCapability, type Call } from '../../mcp/protocol/call.ts';
import { Cancellation } from '../../mcp/protocol/cancellation.ts';
import { LIMITS } from '../../mcp/protocol/limits.ts';
import type { Approval } from './records.ts';

/** Undefined when the client cannot show a question, or fails to. No answer in time counts as no. */
export async function askOwnUser(
  call: Call,
  { server, tool, arguments: given, needs }: Approval,
): Promise<boolean | undefined> {
  const reasons = needs.filter(({ approvers }) => !approvers).map(({ message }) => message);
  const message = `${reasons.join('\n')}\n\nAllow this call of ${tool} at ${server}?\n${given}`;
  const question = {
    method: 'elicitation/create',
    params: { message, requestedSchema: { type: 'object', properties: {} } },
  };
  if (!call.ask || lackedCapability(call.client.capabilities, question)) return undefined;
  const withdrawn = new Cancellation();
  call.cancellation.on(() => withdrawn.cancel());
  using _timer = setTimeout(() => withdrawn.cancel(), LIMITS.answerMs);
  const answer = await withdrawn.race(call.ask(question, withdrawn)).catch(() => undefined);
  if (call.cancellation.reason) throw call.cancellation.reason;
  if (withdrawn.reason) return false;
  return isObject(answer) ? answer.action === 'accept' : undefined;
}
