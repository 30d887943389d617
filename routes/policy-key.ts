// The key by which the gateway tells the sidecar which policy to apply. Each computes it from its own table.
import { hash } from 'node:crypto';
import type { SharedLevels } from './rules/levels.ts';
import type { ServerRoute } from './table.ts';

/** All that a policy is compiled from. A field that is added here does not compile until the digest covers it. */
export type PolicyInputs = Pick<ServerRoute, 'name' | 'guardrails' | 'minVersion'>;

function digest({ name, guardrails, minVersion }: PolicyInputs): string {
  const covered: Record<keyof PolicyInputs, unknown> = { name, guardrails, minVersion };
  return hash('sha256', JSON.stringify(covered), 'base64url');
}

const keys = new WeakMap<PolicyInputs, string>();

/** Cached for the life of the route, because the gateway needs the key for every call. */
export const policyKey = (inputs: PolicyInputs): string => keys.getOrInsertComputed(inputs, digest);

const sharedKeys = new WeakMap<SharedLevels, string | undefined>();

/** The same for the rules of the settings and of a workspace together. It is undefined where there are none. */
export const sharedKey = (levels: SharedLevels): string | undefined =>
  sharedKeys.getOrInsertComputed(
    levels,
    ({ installGuardrails, guardrails }) =>
      (installGuardrails ?? guardrails) && hash('sha256', JSON.stringify([installGuardrails, guardrails]), 'base64url'),
  );
