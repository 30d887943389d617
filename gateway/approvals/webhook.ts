// Tells a chat that a call waits for an approver. The arguments stay out, since a channel has more readers than approvers.
import type { Dispatcher } from 'undici';
import { labelOf } from '../../routes/person.ts';
import type { Approval } from './records.ts';

const TIMEOUT_MS = 10_000;

/** In Slack these three make links and mentions, and in other chats an @ at the start of a word does. */
const asText = (text: string): string =>
  text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replaceAll(/(?<!\w)@/g, '@\u200B');

export async function announce(agent: Dispatcher, webhook: string, approval: Approval, link: string): Promise<void> {
  const { id, person, workspace, server, tool, needs } = approval;
  const caller = person ? labelOf(person) : `Workspace ${workspace}`;
  const words = `${caller} wants to call ${tool.slice(0, 128)} at ${server}. ${needs.map(({ message }) => message).join(' ')}`;
  const { origin, pathname, search } = new URL(webhook);
  const { statusCode, body } = await agent.request({
    origin,
    path: pathname + search,
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ text: `${asText(words)}\nRequest ${id}: ${link}` }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await body.dump();
  if (statusCode >= 300) throw new Error(`it answered ${statusCode}`);
}
