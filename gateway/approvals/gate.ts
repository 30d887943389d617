// Holds a call until each rule that asks has its approval. An approval is one record, which exactly one call removes.
import { hash, randomBytes } from 'node:crypto';
import type { Dispatcher } from 'undici';
import { parseExact, sortKeys } from '../../json/exact.ts';
import type { Call } from '../../mcp/protocol/call.ts';
import { labelOf } from '../../routes/person.ts';
import type { Store } from '../../store/store.ts';
import type { Logger } from '../../telemetry/log.ts';
import { auditEvent } from '../audit/events.ts';
import { CONSOLE_PATH } from '../console/shapes.ts';
import { askOwnUser } from './own-user.ts';
import { APPROVALS, LIMITS, isApproved, isWaiting, type Approval } from './records.ts';
import { announce } from './webhook.ts';

export interface GateHost {
  log: Logger;
  store: Store;
  origin: () => string;
  webhook: () => string | undefined;
  agent: () => Dispatcher;
}

/** What is asked for. `caller` tells this caller from every other, an earlier workspace of the same name included. */
export type Request = Omit<Approval, 'id' | 'createdAt' | 'expiresAt'> & { caller: string };

/** Unless it is `approved`, the call has not run. */
export interface Outcome {
  kind: 'approved' | 'refused' | 'waiting';
  approval: Approval;
  isStored: boolean;
  /** What the caller is told. */
  message?: string;
}

const POLL_MS = 100;

/** `round` is what a client repeats to continue a call whose server has asked it a question. */
const keyOf = ({ caller, server, tool, arguments: given, needs }: Request, round: unknown): string =>
  hash('sha256', JSON.stringify([caller, server, tool, parseExact(given), needs, round], sortKeys));

const roundOf = ({ params: { requestState, inputResponses } }: Call): unknown =>
  requestState ?? (inputResponses === undefined ? null : true);

function newApproval(request: Request): Approval {
  const [id, createdAt] = [randomBytes(5).toString('hex'), Date.now()];
  const { caller: _, ...shown } = request;
  return { ...shown, id, createdAt, expiresAt: createdAt + LIMITS.decideMs };
}

const refused = (approval: Approval, message: string, isStored = true): Outcome => ({
  kind: 'refused',
  approval,
  message,
  isStored,
});

export class Gate {
  readonly #host: GateHost;

  constructor(host: GateHost) {
    this.#host = host;
  }

  async pass(request: Request, call: Call): Promise<Outcome> {
    const [{ store }, key] = [this.#host, keyOf(request, roundOf(call))];
    const stored = store.state === 'ready' ? await store.read(APPROVALS, key) : undefined;
    if (stored) return this.#hold(key, stored, call);
    const approval = await this.#withOwnUser(newApproval(request), call);
    if (isApproved(approval)) return { kind: 'approved', approval, isStored: false };
    const obstacle =
      approval.deniedBy === undefined ? this.#obstacleTo(approval) : 'The user did not approve this call.';
    return obstacle ? refused(approval, obstacle, false) : this.#hold(key, await this.#file(key, approval), call);
  }

  /** A server that answers with a question has not finished, so the request that continues the call is approved too. */
  async carryOver(request: Request, approval: Approval, requestState: unknown): Promise<void> {
    const continued = { ...approval, expiresAt: Date.now() + LIMITS.spendMs };
    // Without the record, the user is asked again.
    await this.#host.store.put(APPROVALS, keyOf(request, requestState ?? true), continued).catch(() => {});
  }

  async #withOwnUser(approval: Approval, call: Call): Promise<Approval> {
    const agrees = approval.needs.every(({ approvers }) => approvers) ? undefined : await askOwnUser(call, approval);
    if (agrees === undefined) return approval;
    const user = approval.person ? labelOf(approval.person) : `the user of ${approval.workspace}`;
    if (!agrees) return { ...approval, deniedBy: user };
    return {
      ...approval,
      needs: approval.needs.map((need) => (need.approvers ? need : { ...need, approvedBy: user })),
    };
  }

  #obstacleTo({ person, workspace, arguments: given }: Approval): string | undefined {
    const { store } = this.#host;
    if (store.state !== 'ready') return "This call needs approval, and Cortex's store is not installed.";
    if (Buffer.byteLength(given) > LIMITS.argumentBytes)
      return `This call needs approval, and an approver can be shown at most ${LIMITS.argumentBytes / 1024} KiB of arguments. Send less in one call.`;
    const own = store
      .entries(APPROVALS)
      .filter(([, one]) => one.workspace === workspace && one.person?.id === person?.id);
    return own.length < LIMITS.waitingOfOne
      ? undefined
      : `This call needs approval, and ${LIMITS.waitingOfOne} of your requests are open already.`;
  }

  /** Gives the record that is stored, which is another call's if an identical one came first. */
  async #file(key: string, approval: Approval): Promise<Approval> {
    const { log, store, webhook, agent } = this.#host;
    const { before, after = approval } = await store.update(APPROVALS, key, (earlier) => earlier ?? approval);
    if (before) return after;
    const [{ id, person, workspace, server, tool, needs }, url] = [approval, webhook()];
    auditEvent(log, 'approval requested', { approval: id, person, workspace, server, tool });
    if (url && needs.some(({ approvers }) => approvers)) {
      const failed = ({ message }: Error): void => log.warn({ error: message }, 'the approval webhook failed');
      announce(agent(), url, approval, this.#link).catch(failed);
    }
    return after;
  }

  get #link(): string {
    return `${this.#host.origin()}${CONSOLE_PATH}#view=approvals`;
  }

  async #hold(key: string, asked: Approval, { cancellation }: Call): Promise<Outcome> {
    const [{ store }, { id }] = [this.#host, asked];
    const current = (): Approval | undefined => [store.get(APPROVALS, key)].find((one) => one?.id === id);
    let approval = current();
    for (
      const until = Date.now() + LIMITS.holdMs;
      approval && isWaiting(approval) && Date.now() < until;
      approval = current()
    )
      await cancellation.sleep(POLL_MS);
    if (approval?.deniedBy !== undefined)
      return refused(approval, `${approval.deniedBy} refused this call (request ${id}).`);
    if (approval && isWaiting(approval))
      return { kind: 'waiting', approval, isStored: true, message: this.#advice(approval) };
    if (cancellation.reason) throw cancellation.reason;
    const { before, after } = await store.update(APPROVALS, key, (one) =>
      one?.id === id && isApproved(one) ? undefined : one,
    );
    if (before && !after) return { kind: 'approved', approval: before, isStored: true };
    return refused(
      asked,
      `This call did not run: request ${id} has expired, or an identical call has used its approval.`,
    );
  }

  #advice({ id, needs }: Approval): string {
    const open = needs.filter(({ approvedBy }) => approvedBy === undefined);
    const who = open.some(({ approvers }) => approvers) ? 'An approver' : 'The user';
    const next = `${who} can decide it at ${this.#link} or with \`cortex approvals\`. Then make the same call again, with the same arguments.`;
    return `This call has not run. It waits for approval, as request ${id}: ${open.map(({ message }) => message).join(' ')}\n${next}`;
  }
}
