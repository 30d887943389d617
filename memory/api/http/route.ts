// What the routes under /api have in common: who calls, the tools that they need, and the shape of their errors.
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { Tool } from '../../core/grants.ts';
import { entryId, type Identity } from '../../core/schemas.ts';
import type { Scope } from '../entries/entries.ts';
import type { Database } from '../storage/database.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The tools that a caller must have been granted. */
    tools?: Tool[];
  }
}

const errorBody = z.object({ message: z.string() });
export const params = z.object({ id: entryId });

export function route<Input extends object, Output extends z.ZodType>(
  summary: string,
  tools: Tool[],
  input: Input,
  output: Output,
) {
  const response = { 200: output, '4xx': errorBody, 503: errorBody };
  return { config: { tools }, schema: { summary, ...input, response } };
}

export const callerOf = (request: FastifyRequest): Identity => request.getDecorator('caller');

/** Returns a function that does a request's work as its caller. */
export const runnerOn =
  (db: Database) =>
  <T>(request: FastifyRequest, work: (scope: Scope) => Promise<T>): Promise<T> => {
    const { workspace, person } = callerOf(request);
    return db.whileUp(() => work({ db, workspace, person }));
  };
