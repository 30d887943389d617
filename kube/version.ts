/** Cortex's pods use native sidecars and the `sleep` hook, which are both on from this version. */
export const OLDEST_KUBERNETES = '1.30';
