// The variables in a config's text, in every client's spelling. Those that the client itself knows are filled in.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, resolve, sep } from 'node:path';
import { isObject } from '../../json/exact.ts';
import type { Entry } from './entry.ts';
import { asKey } from './keys.ts';

export interface Variable {
  name: string;
  /** Its value when it is not set. Without this, it has to be. */
  fallback?: string;
}

/** `isSecret` marks the text of a file, which is how opencode keeps a key out of its config. */
export type Piece = { text: string; isSecret?: boolean } | Variable;

const VARIABLE =
  /\$\{(?:(?<kind>env|input|localEnv|config|command):(?!-))?(?<name>[A-Za-z_][-.\w]*|\/)(?::-(?<fallback>[^}]*))?\}|\{env:(?<braced>\w+)\}|\{file:(?<file>[^}]+)\}|(?<=^|^\w+ )\$(?<bare>[A-Z_][A-Z0-9_]*_[A-Z0-9_]+$|(?:HOME|PWD|PATH)\b)|(?<=:)\$(?<last>PATH)\b/g;

const BELOW_PROJECT = /\$\{(workspaceFolder|workspaceRoot|CLAUDE_PROJECT_DIR)\}(\/.|\$\{)/;

/** `.` is the project of whichever window calls the server. */
function known(name: string, { project, file }: Entry): string | undefined {
  if (/^(workspaceFolder|workspaceRoot|CLAUDE_PROJECT_DIR|PWD|cwd)$/.test(name)) return project ?? '.';
  if (/^(userHome|HOME|USERPROFILE)$/.test(name)) return homedir();
  if (name === 'pathSeparator' || name === '/') return sep;
  if (name === 'workspaceFolderBasename') return project && basename(project);
  if (name === 'CLAUDE_PLUGIN_ROOT' || name === 'extensionPath') return dirname(resolve(file));
  return name === 'PATH' ? process.env.PATH : undefined;
}

function defaultOfInput(id: string, { inputs }: Entry): string | undefined {
  const given = [inputs].flat().find((one) => isObject(one) && one.id === id);
  return isObject(given) && typeof given.default === 'string' ? given.default : undefined;
}

export function fileText(path: string, { project, file }: Entry): string {
  const whole = resolve(
    project ?? dirname(file),
    path.replace(/^~(?=\/)/, () => homedir()),
  );
  try {
    return new TextDecoder().decode(readFileSync(whole));
  } catch (error) {
    throw new Error(`it reads ${whole}, which cannot be read (${(error as NodeJS.ErrnoException).code})`);
  }
}

function pieceOf(groups: Record<string, string | undefined>, entry: Entry): Piece {
  const { kind, braced, file, bare, last, name = braced ?? bare ?? last ?? '', fallback } = groups;
  if (file) return { text: fileText(file, entry).trim(), isSecret: true };
  if (kind === 'input') return { name, fallback: defaultOfInput(name, entry) };
  if (kind === 'config' || kind === 'command') throw new Error(`only its editor knows \${${kind}:${name}}`);
  const text = known(name, entry);
  return text === undefined ? { name, fallback } : { text };
}

/** Neighbouring texts are joined, so a value with no variable left in it is one piece, or none. */
export function piecesOf(given: string, entry: Entry): Piece[] {
  // The gateway starts a server once to read its tools, and that is in no project.
  if (!entry.project && BELOW_PROJECT.test(given))
    throw new Error("it names a path inside each window's project; move it to that project's own config");
  const value = entry.file.includes('.gemini/') ? given.replaceAll(/\$([A-Za-z_]\w*)/g, '$${$1}') : given;
  const pieces: Piece[] = [];
  function add(piece: Piece): void {
    const last = pieces.at(-1);
    if ('text' in piece && last && 'text' in last)
      Object.assign(last, { text: last.text + piece.text, isSecret: last.isSecret || piece.isSecret });
    else if (!('text' in piece) || piece.text !== '') pieces.push(piece);
  }
  let from = 0;
  for (const { 0: whole, index, groups = {} } of value.matchAll(VARIABLE)) {
    add({ text: value.slice(from, index) });
    add(pieceOf(groups, entry));
    from = index + whole.length;
  }
  add({ text: value.slice(from) });
  return pieces;
}

/** For a place where a spec has no variables, such as a URL or a path. */
export function plainText(value: string, entry: Entry, field: string): string {
  const textOf = (piece: Piece): string => {
    const text = 'text' in piece ? piece.text : process.env[asKey(piece.name)] || piece.fallback;
    if (text === undefined)
      throw new Error(`its ${field} holds a variable; export ${asKey((piece as Variable).name)}, and import again`);
    return text;
  };
  return piecesOf(value, entry).map(textOf).join('');
}
