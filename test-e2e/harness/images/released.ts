// The release that the upgrade test starts from, as the history holds it.
import { output, succeeds } from '../command.ts';
import { repository } from '../paths.ts';
import { recipe, type Recipe } from './recipe.ts';

const RELEASED = '849beb79f61627c234b6a3fe542ac173a41cf205';

/** Writes the release's files into a folder: all of them, or those under the given paths. */
export async function extractRelease(folder: string, ...paths: string[]): Promise<void> {
  if (!succeeds('git', '-C', repository, 'cat-file', '-e', RELEASED)) {
    throw new Error(`This clone lacks the released commit ${RELEASED}: run git fetch --unshallow`);
  }
  const script = 'git archive "$@" | tar -x -C "$0"';
  await output('bash', ['-o', 'pipefail', '-c', script, folder, RELEASED, ...paths], { cwd: repository });
}

/** The image is built from the release's own Dockerfile and lock file. */
export const releasedRecipe = (base: string): Recipe =>
  recipe('released', { base, files: {}, bulk: { version: RELEASED, addTo: (context) => extractRelease(context) } });
