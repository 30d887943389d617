// What each long-running command has: a log, telemetry, and a graceful end.
import { createLogger, type Logger } from '../telemetry/log.ts';
import { startTelemetry } from '../telemetry/start.ts';

export interface Service {
  log: Logger;
  /** Runs `stop` on SIGTERM, SIGINT or SIGHUP, and then exits. A second signal exits at once. */
  onShutdown: (stop: () => Promise<unknown>) => void;
}

export async function startService(component: string, { pretty = false } = {}): Promise<Service> {
  const telemetry = await startTelemetry(component);
  let stopping = false;
  async function shutDown(stop: () => Promise<unknown>): Promise<void> {
    if (stopping) process.exit(1);
    stopping = true;
    // A failure is not caught, so that Node prints it and exits with 1.
    await stop();
    await telemetry.shutdown();
    process.exit(0);
  }
  const onShutdown: Service['onShutdown'] = (stop) => {
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => void shutDown(stop));
  };
  return { log: createLogger(component, { pretty }), onShutdown };
}
