// What a client is told to do, and what it reports. The clients in Python and Go take and give the same JSON.
export type Target = { url: string } | { command: string[]; env: Record<string, string> };

export interface Step {
  method: string;
  params: Record<string, unknown>;
  /** Any other step that fails directly fails the run, since two equal failures would prove nothing. */
  mayFail?: boolean;
  /** An app's page knows its tools by their own names, also at /mcp. */
  fromApp?: boolean;
  /** Only the clients that have this take the step. Without a session, most servers start outside the project. */
  needs?: 'tasks' | 'session';
}

export interface Job {
  target: Target;
  extensions: Record<string, object>;
  /** The client's answer to each kind of question, by method. */
  answers: Record<string, object>;
  steps: Step[];
}

export interface Outcome {
  result?: Record<string, unknown>;
  error?: unknown;
}

export interface Transcript {
  revision: string;
  capabilities: object;
  instructions: string;
  outcomes: Outcome[];
  /** The notifications and questions, in order. */
  heard: { method: string; params?: unknown }[];
  /** The names in the project afterwards, which the harness adds. */
  files?: string[];
}

export const isModern = (revision: string) => revision >= '2026-07-28';

export const call = (name: string, args: object = {}): Step => ({
  method: 'tools/call',
  params: { name, arguments: args, _meta: { progressToken: 'token' } },
});
export const list = (kind: string): Step => ({ method: `${kind}/list`, params: {} });
export const read = (uri: string): Step => ({ method: 'resources/read', params: { uri } });
export const prompt = (name: string, args: object): Step => ({
  method: 'prompts/get',
  params: { name, arguments: args },
});
export const complete = (name: string, argument: string, value: string): Step => ({
  method: 'completion/complete',
  params: { ref: { type: 'ref/prompt', name }, argument: { name: argument, value } },
});
export const mayFail = (step: Step): Step => ({ ...step, mayFail: true });
export const asTask = (step: Step): Step => ({ ...step, needs: 'tasks', params: { ...step.params, task: {} } });
