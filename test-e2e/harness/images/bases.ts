// The third-party images that the product names, which the suite's images stand on or stand in for.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { settingsSchema } from '../../../operator/install/settings.ts';
import { repository } from '../paths.ts';

const { nodeImage, uvImage } = settingsSchema.parse({});

export const BASES = {
  cortex: /(?<=BASE_IMAGE=)\S+/.exec(readFileSync(join(repository, 'Dockerfile'), 'utf8'))![0],
  node: nodeImage,
  uv: uvImage,
};

export type Bases = typeof BASES;
