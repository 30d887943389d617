// Why a call failed, in the server's own words. They may hold a user's data, so only `cortex dev` shows them.
import { isObject } from '../../json/exact.ts';
import type { RawObject } from '../../json/raw.ts';
import { UpstreamFailure } from '../../mcp/client/failure.ts';
import { RpcError } from '../../mcp/protocol/errors.ts';
import type { Backend } from '../backends/backend.ts';
import { maskFor } from '../backends/mask.ts';

const SHOWN = 400;
/** Masking reads further than is shown, so that a secret which the cut would split is still known. */
const READ = 4096;

function textOf(result: RawObject): string {
  const texts = [result.get('content')].flat().map((block) => (isObject(block) ? block.text : undefined));
  return texts.filter((text) => typeof text === 'string').join(' ');
}

export function causeOf(answer: RawObject | RpcError, { route }: Partial<Backend> = {}): string | undefined {
  if (!(answer instanceof RpcError) && answer.get('isError') !== true) return undefined;
  const mask = maskFor(route);
  const words = mask((answer instanceof RpcError ? answer.message : textOf(answer)).slice(0, READ));
  const failure = answer instanceof RpcError ? (answer.cause ?? answer) : undefined;
  const lastWords = failure instanceof UpstreamFailure && failure.detail ? mask(failure.detail.slice(-READ)) : '';
  const cause = words.length > SHOWN ? `${words.slice(0, SHOWN)}…` : words;
  return lastWords ? `${cause}: ${lastWords.slice(-2 * SHOWN)}` : cause;
}
