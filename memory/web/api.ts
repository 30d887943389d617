// Calls memory-api, and puts its refusals into words for a person.
import { client } from '../../web/start.tsx';
import { ApiError } from '../core/api-error.ts';
import { callApi, type Call } from '../core/client.ts';

/** It is rebuilt, because `fetch` refuses the page's own URL when that holds a password. */
export const BASE = location.origin + location.pathname;

/** Once a login has ended, the gateway makes the browser prompt for a password unless the request takes a page too. */
const headers = { accept: 'application/json, text/html;q=0.1' };

const NO_ANSWER = 'Memory does not answer. Try again in a few seconds.';
const WORDS: Record<number, string> = {
  401: 'You are not logged in any more.',
  404: 'This is not in memory. It was deleted, or is private to someone else.',
  409: 'Someone else changed this in the meantime, so your change was not made.',
  502: NO_ANSWER,
  504: NO_ANSWER,
};

/** The API names a field as `tags/3: must not be blank`. */
const sentenceOf = (message: string): string => message.replace(/(^|; )(\w+)(?:\/\d+)?: must/g, '$1The $2 must');

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof ApiError && error.status === status;

export async function api<T>(path: string, call?: Call): Promise<T> {
  try {
    return await callApi<T>(BASE, path, { ...call, headers });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    // The frame shows what follows from an ended login or a changed grant, once it has read the identity again.
    if ([401, 403].includes(error.status) && path !== 'identity')
      void client.invalidateQueries({ queryKey: ['identity'] });
    throw new ApiError(error.status, WORDS[error.status] ?? sentenceOf(error.message));
  }
}
