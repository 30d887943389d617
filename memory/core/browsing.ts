// What the routes that list entries and messages return.
import { z } from 'zod';
import { entry, pageOf, summary } from './schemas.ts';

export const listed = summary.extend({
  messages: z.int().optional().describe('When conversations are folded, how many messages this one stands for.'),
});

export const messagePage = pageOf(entry).extend({
  earlier: z.string().optional().describe('Present when there are messages before these. Pass it as `before`.'),
});

export type Listed = z.output<typeof listed>;
export type MessagePage = z.output<typeof messagePage>;
