// `cortex approvals`: lists the calls that wait, shows one whole, and approves or refuses it.
import type { WaitingCall } from '../../gateway/console/shapes.ts';
import { parseExact } from '../../json/exact.ts';
import { columns, quotedLines, visible } from '../terminal.ts';
import { askConsole } from './console.ts';
import { atGateway, type GatewayArguments } from './gateway.ts';

export interface ApprovalsArguments extends GatewayArguments {
  approve?: boolean;
  deny?: boolean;
}

const callerOf = ({ person, workspace }: WaitingCall): string => person ?? `workspace ${workspace}`;

function overview(calls: WaitingCall[]): string[] {
  if (calls.length === 0) return ['No call waits for approval.'];
  const rows = calls.map((call) => [
    call.id,
    callerOf(call),
    call.server,
    JSON.stringify(call.tool).slice(1, -1),
    call.mayDecide ? 'yes' : 'no',
  ]);
  return [
    ...columns([['REQUEST', 'CALLER', 'SERVER', 'TOOL', 'YOURS TO DECIDE'], ...rows]),
    '',
    'cortex approvals REQUEST shows its arguments.',
  ];
}

const whole = (call: WaitingCall): string[] => [
  `Request ${call.id}: ${callerOf(call)} calls ${JSON.stringify(call.tool)} at ${call.server}${call.project ? ` in ${JSON.stringify(call.project)}` : ''}, with:`,
  ...quotedLines(JSON.stringify(parseExact(call.arguments), null, 2)),
  ...call.needs.map(
    ({ by, message, approvedBy }) => `${by}: ${message}${approvedBy ? ` (approved by ${approvedBy})` : ''}`,
  ),
];

export async function runApprovals(id: string | undefined, options: ApprovalsArguments): Promise<void> {
  const { approve, deny, output } = options;
  if (id === undefined && (approve || deny)) throw new Error('name the request; cortex approvals lists them');
  await atGateway(options, async (link) => {
    const calls = await askConsole<WaitingCall[]>(link, '/approvals');
    const call = calls.find((one) => one.id === id);
    if (id !== undefined && !call) throw new Error(`no request ${id} waits for you: it was decided, or has expired`);
    console.log(
      output === 'json'
        ? JSON.stringify(call ?? calls, null, 2)
        : visible((call ? whole(call) : overview(calls)).join('\n')),
    );
    if (!approve && !deny) return;
    const { isApproved } = await askConsole<{ isApproved: boolean }>(link, `/approvals/${id}`, {
      method: approve ? 'POST' : 'DELETE',
    });
    console.error(deny ? 'Refused.' : isApproved ? 'Approved.' : 'Approved, and it waits for another approver.');
  });
}
