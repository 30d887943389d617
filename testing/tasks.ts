// A modern client with the tasks extension, on the wire.
import { expect } from 'vitest';
import type { Loose } from './clients.ts';
import { modern, post, rpc, toolCall } from './wire.ts';

export const TASKS = { elicitation: {}, extensions: { 'io.modelcontextprotocol/tasks': {} } };

/** With several URLs, each request goes to the next. */
export function taskClient(urls: string | string[], headers = {}) {
  const [all, sent] = [[urls].flat(), { count: 0 }];
  const send = (request: object) => post(all[sent.count++ % all.length]!, ...modern(request, TASKS, headers));
  const about = (method: string, taskId: string, rest = {}) => send(rpc(`tasks/${method}`, { taskId, ...rest }));
  return {
    send,
    about,
    async start(name: string, args = {}): Promise<string> {
      const { result, error } = await send(toolCall(name, args));
      expect(error ?? result).toMatchObject({ resultType: 'task', status: 'working' });
      return result.taskId;
    },
    async reaches(status: string, taskId: string): Promise<Loose> {
      let task: Loose;
      const get = async () => (task = await about('get', taskId).then(({ result, error }) => result ?? error));
      await expect.poll(get, { timeout: 20_000 }).toMatchObject({ status, taskId });
      return task;
    },
  };
}
