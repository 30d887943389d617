// The images that the local node cannot pull, assembled from the programs on this machine.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { chmod, cp, mkdir, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { output } from '../command.ts';
import { clusterPrograms } from '../paths.ts';
import { BASES, type Bases } from './bases.ts';
import { librariesOf } from './libraries.ts';
import { mongodbRecipe } from './mongodb.ts';
import { onBase, onScratch, recipe, type Recipe } from './recipe.ts';
import { uvRecipe } from './uv.ts';

const BUSYBOX = '/bin/busybox';
const CERTIFICATES = '/etc/ssl/certs/ca-certificates.crt';
const GIT = '/usr/bin/git';
/** An HTTP server's hook copies these two from Cortex's image, so they are Debian's own and not BusyBox. */
const SHELL = { 'bin/sh': '/bin/dash', 'bin/sleep': '/bin/sleep' };
const NOT_IN_SLIM = /\/(wget|nc|ps|top|pgrep|pkill|killall|ip|ping6?|nslookup|netstat|vi|less|unzip|xz|patch)$/;

function versionOf(...files: string[]): string {
  const stamps = files.map((file) => statSync(file)).map(({ size, mtimeMs }) => [size, mtimeMs]);
  return JSON.stringify(stamps) + readFileSync(import.meta.filename, 'utf8');
}

const copy = (source: string, destination: string) => cp(realpathSync(source), destination, { recursive: true });

async function addNode(root: string): Promise<void> {
  await copy(process.execPath, join(root, 'usr/local/bin/node'));
  for (const library of await librariesOf(process.execPath)) {
    // The image has no cache of libraries, so one from another folder goes where the loader always looks.
    const place = /^(\/usr)?\/lib/.test(library) ? library : join('/usr/lib', basename(library));
    await copy(library, join(root, place));
    // The native modules of the build still name this part of the C library.
    const librt = library.replace(/libc\.so\.6$/, 'librt.so.1');
    if (librt !== library) await copy(librt, join(root, librt));
  }
  const npmCommand = realpathSync((await output('sh', ['-c', 'command -v npm'])).trim());
  await copy(join(npmCommand, '../..'), join(root, 'usr/local/lib/node_modules/npm'));
  for (const command of ['npm', 'npx']) {
    await symlink(`../lib/node_modules/npm/bin/${command}-cli.js`, join(root, 'usr/local/bin', command));
  }
}

async function addShell(root: string): Promise<void> {
  await copy(BUSYBOX, join(root, BUSYBOX));
  for (const [place, program] of Object.entries(SHELL)) await copy(program, join(root, place));
  const applets = (await output(BUSYBOX, ['--list-full'])).trim().split('\n');
  for (const applet of applets.filter((path) => !NOT_IN_SLIM.test(path))) {
    await mkdir(dirname(join(root, applet)), { recursive: true });
    if (!existsSync(join(root, applet))) await symlink(BUSYBOX, join(root, applet));
  }
}

async function addSystem(root: string): Promise<void> {
  await Promise.all([addNode(root), addShell(root)]);
  for (const folder of ['tmp', 'root', 'home/node']) await mkdir(join(root, folder), { recursive: true });
  await chmod(join(root, 'tmp'), 0o1777);
}

async function addGitAndCertificates(root: string): Promise<void> {
  const helpers = (await output(GIT, ['--exec-path'])).trim();
  const files = [CERTIFICATES, GIT, ...(await librariesOf(GIT, join(helpers, 'git-remote-http')))];
  for (const file of new Set(files)) await copy(file, join(root, file));
  await cp(helpers, join(root, helpers), { recursive: true, verbatimSymlinks: true });
}

const fullBase = (base: string): Recipe =>
  recipe('base', {
    base,
    files: { Dockerfile: onBase('COPY root /') },
    bulk: { version: versionOf(GIT, CERTIFICATES), addTo: (context) => addGitAndCertificates(join(context, 'root')) },
  });

/** Laid out like the official slim Node image, which has no git and no certificates. */
const slimBase = (): Recipe =>
  recipe('base', {
    files: {
      Dockerfile: onScratch(
        'COPY root /',
        'RUN chown 1000:1000 /home/node',
        'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
        'CMD ["node"]',
      ),
      'root/etc/passwd': 'root:x:0:0::/root:/bin/sh\nnode:x:1000:1000::/home/node:/bin/sh\n',
      'root/etc/group': 'root:x:0:\nnode:x:1000:\n',
      'root/etc/nsswitch.conf': 'hosts: files dns\n',
    },
    bulk: {
      version: versionOf(process.execPath, BUSYBOX, ...Object.values(SHELL)),
      addTo: (context) => addSystem(join(context, 'root')),
    },
  });

/** The product's own choice of image decides whether its stand-in is slim. */
export function standIns(): { bases: Bases; recipes: Recipe[] } {
  const slim = slimBase();
  const full = fullBase(slim.tag);
  const standIn = (image: string) => (/slim|alpine/.test(image) ? slim : full).tag;
  const bases = { cortex: standIn(BASES.cortex), node: standIn(BASES.node), uv: standIn(BASES.uv) };
  return { bases, recipes: [slim, full, uvRecipe(bases.uv), ...systemRecipes(slim.tag)] };
}

function systemRecipes(base: string): Recipe[] {
  const traefik = join(clusterPrograms, 'bin/traefik');
  return [
    recipe('pause', {
      files: { Dockerfile: onScratch('COPY sleep /sleep', 'USER 65535', 'ENTRYPOINT ["/sleep", "365d"]') },
      bulk: { version: versionOf(BUSYBOX), addTo: (context) => copy(BUSYBOX, join(context, 'sleep')) },
    }),
    mongodbRecipe(base),
    recipe('traefik', {
      // It needs the loader that the base has. The official image has BusyBox's nc, which a test uses.
      base,
      files: { Dockerfile: onBase('COPY traefik /traefik', `RUN ln -s ${BUSYBOX} /bin/nc`, 'ENTRYPOINT ["/traefik"]') },
      // Symbols are a third of the file, which every run has to unpack.
      bulk: { version: versionOf(traefik), addTo: (context) => output('strip', ['-o', `${context}/traefik`, traefik]) },
    }),
  ];
}
