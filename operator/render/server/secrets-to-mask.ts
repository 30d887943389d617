// Shows the adapter which of its container's variables and files come from Secrets, so that it can mask them in the log.
import type { V1PodSpec, V1Volume } from '@kubernetes/client-node';

/** The adapter passes no variable that starts with CORTEX_ on to the server. */
const PREFIX = 'CORTEX_SECRET_';

const holdsSecret = ({ secret, projected }: V1Volume): boolean =>
  Boolean(secret ?? projected?.sources?.some((source) => source.secret));

export function secretsToMask({ containers, volumes = [] }: V1PodSpec) {
  const { env = [], envFrom = [], volumeMounts = [] } = containers[0] ?? {};
  const secretVolumes = volumes.filter(holdsSecret).map(({ name }) => name);
  return {
    flags: volumeMounts
      .filter(({ name }) => secretVolumes.includes(name))
      .map(({ mountPath }) => `--secret-path=${mountPath}`),
    env: env
      .filter(({ valueFrom }) => valueFrom?.secretKeyRef)
      .map(({ valueFrom }, at) => ({ name: PREFIX + at, valueFrom })),
    envFrom: envFrom
      .filter(({ secretRef }) => secretRef)
      .map(({ secretRef }, at) => ({ prefix: `${PREFIX}${at}_`, secretRef })),
  };
}
