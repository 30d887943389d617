// Lets a call go on once its caller has the login that the server wants, and else gives the caller the link for one.
import { RawObject } from '../../../json/raw.ts';
import type { Challenge } from '../../../mcp/client/challenge.ts';
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import { isToolCall } from '../../../mcp/protocol/methods.ts';
import { naming, type Backend } from '../../backends/backend.ts';
import { personAccount, workspaceAccount, type Connections } from '../../connections/connections.ts';
import { MAX_SCOPE_LENGTH, joinScopes } from '../../connections/provider/discovery.ts';
import { linkFor } from '../../connections/links.ts';
import { demandIn } from '../../connections/login-required.ts';
import { LOGIN_TOOL } from '../../connections/login-tool.ts';
import { inWords, offerLink, takeAnswer, type Asked } from '../../connections/offer.ts';
import { takesLogins, type UpstreamLogin } from '../../connections/records.ts';
import type { ServerLogins } from '../../connections/server-logins.ts';
import type { CallContext, Filter, Next } from '../context.ts';

interface Visit {
  context: CallContext;
  logins: ServerLogins;
  connections: Connections;
  /** Whether the client has been asked to open the link already. */
  asked: boolean;
}

/** A client retries as soon as it has opened the link, so the retry waits. Many clients give up after a minute. */
const WAIT_MS = 50_000;
const POLL_MS = 100;

const namesLoginTool = ({ call, granted, backend, subject }: CallContext): boolean =>
  isToolCall(call) && subject.name === (granted.federated ? `${backend.name}_${LOGIN_TOOL}` : LOGIN_TOOL);

/** No scope is asked for twice, so a server that is never satisfied cannot send its user round in circles. */
function whyNotWider({ route }: Backend, { scope: had }: UpstreamLogin, { scope }: Challenge): string | undefined {
  if (route?.oauth?.scopes) return 'its spec.oauth.scopes does not give';
  const wider = joinScopes(had, scope);
  return wider === had || (wider ?? '').length > MAX_SCOPE_LENGTH ? 'the login was not given' : undefined;
}

function questionOf({ context, logins, asked }: Visit): Asked | undefined {
  const { caller } = context.granted;
  const byTool = namesLoginTool(context) && !logins.accountOf(caller)?.listed;
  return asked ? undefined : { earlier: logins.loginOf(caller)?.id ?? '', byTool };
}

function offer(visit: Visit, demand: Challenge | undefined): RawObject {
  const [{ logins, connections }, { call, granted, backend, principal, record }] = [visit, visit.context];
  const [login, { name }] = [logins.loginOf(granted.caller), backend];
  if (!login && logins.failure) throw naming(backend, logins.failure);
  record.decided('denied', 'login');
  const widening = login && demand?.status === 403;
  const why = widening && whyNotWider(backend, login, demand);
  if (why) return inWords(call, `Server "${name}" wants a scope for this that ${why}.`);
  const account = principal.person ? personAccount(principal.person) : workspaceAccount(granted.workspace);
  const message = `Server "${name}" needs ${widening ? 'more permissions for this' : 'you to log in to it'}.`;
  return offerLink(call, { message, url: linkFor(connections, name, account, demand) }, questionOf(visit));
}

async function awaitLogin({ context: { call, granted }, logins }: Visit, earlier: string): Promise<void> {
  const until = Date.now() + WAIT_MS;
  while ((logins.loginOf(granted.caller)?.id ?? earlier) === earlier && Date.now() < until)
    await call.cancellation.sleep(POLL_MS);
}

/** The answer to a call that cannot go on, or that needs no server. */
function answerHere(visit: Visit, byTool: boolean): RawObject | undefined {
  const [{ context, logins }, { granted, backend, subject }] = [visit, visit.context];
  const account = logins.accountOf(granted.caller);
  if (!account) return logins.required ? offer(visit, undefined) : undefined;
  if (account.refusal) return offer(visit, account.refusal);
  if (!account.listed)
    throw naming(backend, account.upstream.failure ?? new RpcError(CODE.unavailable, 'it has not answered yet'));
  if (!byTool && (!namesLoginTool(context) || granted.find(backend, 'tools', subject.name))) return undefined;
  const text = `The user is logged in to ${backend.name}, and its tools are now listed.`;
  return RawObject.of({ content: [{ type: 'text', text }] });
}

async function withLogin(context: CallContext, logins: ServerLogins, connections: Connections, next: Next) {
  const { call, granted, backend } = context;
  const answer = takeAnswer(call);
  const visit = { context, logins, connections, asked: answer !== undefined };
  if (backend.starting) await call.cancellation.race(backend.starting);
  if (answer?.accepted) await awaitLogin(visit, answer.earlier);
  const reading = logins.startingFor(granted.caller);
  if (reading) await call.cancellation.race(reading);
  const here = answerHere(visit, answer?.byTool === true);
  if (here) return here;
  if (answer && answer.earlier === (logins.loginOf(granted.caller)?.id ?? ''))
    return inWords(call, `The user has not logged in to ${backend.name}. Make the call again to get the link.`);
  return next().catch((error: unknown) => {
    const demand = demandIn(error);
    if (!demand) throw error;
    return offer(visit, demand);
  });
}

/** It stands before `resolve`, because a caller with no login has no list in which a name could be found. */
export const credentials =
  (connections: Connections): Filter =>
  (context, next) => {
    const { logins, route } = context.backend;
    return logins && route && takesLogins(route) ? withLogin(context, logins, connections, next) : next();
  };
