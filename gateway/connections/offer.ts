// How a call that needs a login is answered: with a question where the client can show a link, and else in words.
import { randomUUID } from 'node:crypto';
import { isObject } from '../../json/exact.ts';
import { RawObject } from '../../json/raw.ts';
import { isLegacy, lackedCapability, type Call } from '../../mcp/protocol/call.ts';
import { CODE, RpcError } from '../../mcp/protocol/errors.ts';
import { isToolCall, methodOf } from '../../mcp/protocol/methods.ts';
import { toolError } from '../pipeline/context.ts';

/** What a modern client's retry has to remember, which the key of the question holds. */
export interface Asked {
  /** The id of the login that was not enough, or empty. */
  earlier: string;
  /** Whether the call was of Cortex's tool, and so must not reach a tool of the server's with that name. */
  byTool: boolean;
}

const KEY = /^cortex-login-(tool|call)-([\w-]*)$/;

const keyOf = ({ earlier, byTool }: Asked): string => `cortex-login-${byTool ? 'tool' : 'call'}-${earlier}`;

/** Takes the answer to Cortex's question out of a retry, since the server asked none. */
export function takeAnswer(call: Call): (Asked & { accepted: boolean }) | undefined {
  if (!isObject(call.params.inputResponses)) return undefined;
  const { inputResponses, ...params } = call.params;
  const [key = '', answer] = Object.entries(inputResponses)[0] ?? [];
  const [, way, earlier] = KEY.exec(key) ?? [];
  if (earlier === undefined || params.requestState !== undefined) return undefined;
  call.params = params;
  return { earlier, byTool: way === 'tool', accepted: isObject(answer) && answer.action === 'accept' };
}

export function inWords(call: Call, text: string): RawObject {
  if (isToolCall(call)) return toolError(text);
  throw new RpcError(CODE.denied, text);
}

/** Without `asked`, no question is put. */
export function offerLink(call: Call, { message, url }: { message: string; url: string }, asked?: Asked): RawObject {
  const question = { method: 'elicitation/create', params: { mode: 'url', message, url } };
  // A call that is between two questions of its server would be run again from its start by a client's retry.
  const mayAsk = methodOf(call.method).mayAsk && call.params.requestState === undefined;
  if (!asked || !mayAsk || lackedCapability(call.client.capabilities, question))
    return inWords(
      call,
      `${message} Ask the user to open this link in a browser, and try again when they are done:\n${url}`,
    );
  if (!isLegacy(call.client))
    return RawObject.of({ resultType: 'input_required', inputRequests: { [keyOf(asked)]: question } });
  const elicitations = [{ ...question.params, elicitationId: randomUUID() }];
  throw new RpcError(CODE.legacyUrlElicitation, `${message} Open ${url}`, { elicitations });
}
