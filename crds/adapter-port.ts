// The port of the adapter in a pod.

/** It stays off 8080, which a stdio server may well bind for something of its own. */
export const ADAPTER_PORT = 18_080;
