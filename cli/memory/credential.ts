// Reads the credential that memory's callers must show, which may be unset only on loopback.
import { isLoopback } from '../../net/addresses.ts';

export function credentialFor(host: string): string | undefined {
  const credential = process.env.CORTEX_MEMORY_CREDENTIAL?.trim() || undefined;
  if (credential === undefined && !isLoopback(host)) {
    throw new Error(`on ${host} callers must show a credential: set CORTEX_MEMORY_CREDENTIAL`);
  }
  return credential;
}
