// Calls memory-api, from Node or from a browser.
import { ApiError } from './api-error.ts';

export interface Call {
  method?: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  query?: Record<string, string | number | undefined>;
  body?: object;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

function messageIn(text: string): string | undefined {
  try {
    const body = JSON.parse(text) as { message?: string; error?: { message?: string } };
    return body.message ?? body.error?.message;
  } catch {
    return undefined;
  }
}

export async function callApi<T>(base: string, path: string, call: Call = {}): Promise<T> {
  const { body, method = body ? 'POST' : 'GET', query = {}, signal } = call;
  const url = new URL(`api/${path}`, base);
  for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, String(value));
  const headers = { ...call.headers, ...(body && { 'content-type': 'application/json' }) };
  const unavailable = (): never => {
    throw new ApiError(503, 'Memory is unavailable: memory-api does not answer. Try again in a few seconds');
  };
  const request = { method, headers, signal, ...(body && { body: JSON.stringify(body) }) };
  const response = await fetch(url, request).catch(unavailable);
  const { ok, status } = response;
  const text = await response.text().catch(unavailable);
  if (!ok) throw new ApiError(status, messageIn(text) ?? `Memory answered with status ${status}`);
  return JSON.parse(text) as T;
}
