// Knows each pod by its credential, and holds what it asks for to its list, also while a connection stays open.
import type { EventEmitter } from 'node:events';
import { hashToken } from '../routes/credentials.ts';
import type { HostList } from '../routes/egress.ts';
import type { Denials } from './denials.ts';
import { Denied, Refusal } from './refusal.ts';
import { authorityOf, isListed, parseTarget, type Target } from './target.ts';

/** One tunnel, or one plain request, that its pod's list allows. */
export interface Admitted {
  target: Target;
  /** False for an unlisted target that `reportOnly` lets through. */
  isListed: boolean;
  /** Records the error if it is a denial. */
  report(error: unknown): void;
}

/** A tunnel's socket, or a plain request's response. */
type Carrier = EventEmitter & { destroy(): void };

const allows = (list: HostList | undefined, target: Target): boolean =>
  list !== undefined && (list.reportOnly || isListed(target, list.hosts));

export class Access {
  readonly #denials: Denials;
  /** By the hash of the credential. */
  readonly #pods = new Map<string, { list: HostList; open: Map<Carrier, Target> }>();

  constructor(denials: Denials) {
    this.#denials = denials;
  }

  /** Takes up a new, changed or deleted list, and ends the connections that it no longer allows. */
  replace(before: HostList | undefined, after: HostList | undefined): void {
    const pod = before && this.#pods.get(before.credentialHash);
    const open = pod?.open ?? new Map<Carrier, Target>();
    const successor = before?.credentialHash === after?.credentialHash ? after : undefined;
    for (const [carrier, target] of open) if (!allows(successor, target)) carrier.destroy();
    if (pod && !successor) this.#remove(pod.list);
    if (after) this.#pods.set(after.credentialHash, { list: after, open });
  }

  /** Throws a Refusal. It looks nothing up, since a name that is resolved can carry data out even if it is then denied. */
  admit(authorization: string | undefined, authority: string, carrier: Carrier): Admitted {
    const login = Buffer.from(/^basic (.*)/i.exec(authorization ?? '')?.[1] ?? '', 'base64').toString();
    const pod = this.#pods.get(hashToken(login));
    if (!pod) throw new Refusal(407, "the request lacks the login that the pod's HTTPS_PROXY holds");
    const target = parseTarget(authority);
    if (!target) throw new Refusal(400, 'the request names no valid host and port');

    const { resource, hosts, reportOnly } = pod.list;
    const report = (error: unknown, passed = false): void => {
      if (error instanceof Denied)
        this.#denials.note({ resource, target: authorityOf(target), reason: error.reason, passed });
    };
    const listed = isListed(target, hosts);
    if (!listed) {
      const denied = new Denied('NotListed', `${authorityOf(target)} is not in egress.hosts of ${resource}`);
      report(denied, reportOnly);
      if (!reportOnly) throw denied;
    }
    pod.open.set(carrier, target);
    carrier.once('close', () => pod.open.delete(carrier));
    return { target, isListed: listed, report };
  }

  #remove({ credentialHash, resource }: HostList): void {
    this.#pods.delete(credentialHash);
    this.#denials.forget(resource);
  }
}
