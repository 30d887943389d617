// Every stated limit of the protocol layer. docs/limits.md lists them.
const MiB = 1024 * 1024;

export const LIMITS = {
  messageBytes: 48 * MiB,
  /** Below this a body or a reply always passes, so that a cancellation or an answer gets through at a limit. */
  smallBytes: 65_536,
  /** In what a client sends. Parsed, a value can take thirty times the memory of its text. */
  messageValues: 1_000_000,
  batchLength: 100,
  /** Requests being answered, suspended ones included. */
  calls: { each: 2048, total: 8192 },
  /** GET streams and `subscriptions/listen`. */
  streams: { each: 10_000, total: 20_000 },
  /** Bodies of requests being answered, plus replies that their callers have not yet read. */
  bytes: { each: 128 * MiB, total: 256 * MiB },
  /** What has been read of the replies that are still coming from servers over HTTP. */
  replies: { each: 128 * MiB, total: 256 * MiB },
  subscriptionsPerStream: 256,
  /** Sessions whose log level and subscriptions are remembered. An older one goes on without them. */
  rememberedSessions: 50_000,
  /** Links in results whose server is remembered. An older one is read by its server's lists and templates. */
  rememberedLinks: 50_000,
  /** Progress and log lines are left out while a caller is this far behind. */
  lagBytes: 4 * MiB,
  /** A caller that reads nothing of a waiting reply for this long is cut off. */
  stalledReaderMs: 60_000,
  /** How long a call waits for a person or a model to answer the server's question. */
  answerMs: 15 * 60_000,
  /** An owner's own session or process at a server ends after this long unused, unless a setting says otherwise. */
  idleSessionMs: 15 * 60_000,
  /** For this long, a server is taken to be still running a call that was cancelled and that it has not answered. */
  cancelledCallMs: 30_000,
  /** A task keeps its server running for its `ttl` after its last poll, and for no longer than this. */
  openTaskMs: 24 * 3_600_000,
  /** At one server or process. Past this, the task that was polled longest ago no longer keeps it running. */
  openTasks: 10_000,
  /** The results that are kept for legacy clients which asked for a task and whose call ended at once. */
  finishedTaskBytes: 64 * MiB,
  /** The latest tasks of a legacy session, which `tasks/list` shows. */
  listedTasks: 1000,
  questionRounds: 32,
  questionsAtOnce: 64,
  /** How long a caller waits for a server that has never been read. Codex gives up on a server after 10 s. */
  firstReadMs: 7000,
  listPages: 10_000,
  listBytes: 32 * MiB,
  /** Of one server's schemas that have to be compiled to be judged. The gateway serves nothing meanwhile. */
  outputSchemaBytes: MiB,
} as const;

export const mebibytes = (bytes: number): string => `${bytes / MiB} MiB`;
