import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';
import { CodeCache } from './code-cache';

/** What the code that the build writes into a bundle may use. */
interface Loader {
  url: string;
  import(url: string): Promise<unknown>;
  /** Loads the bundle's second script, which takes what they have in common from `shared`. */
  loadRare(shared: unknown): unknown;
  shared: unknown;
}

/** A bundle is the text of one function, since Node 20 can keep the compiled code of a script but not of a module. */
type Bundle = (module: { exports?: unknown }, require: NodeJS.Require, loader: Loader) => void;

/** By then a process that stays has started up, and V8 has not yet dropped the code that it needed for that. */
const STARTED_AFTER_MS = 5000;

/**
 * Runs a bundle, and gives what it exports. V8 compiles a function when it is first called, so each `use` of a bundle,
 * such as one command, has compiled code of its own.
 */
export function loadBundle(name: string, use: string, folder: string, shared?: unknown): unknown {
  const file = `${folder}/${name}.js`;
  const script = compile(file, use);
  const module: Parameters<Bundle>[0] = {};
  let rare: unknown;
  (script.runInThisContext() as Bundle)(module, require, {
    get url() {
      return pathToFileURL(file).href;
    },
    import: (other) => import(other),
    loadRare: (common) => (rare ??= loadBundle(`${name}-rare`, use, folder, common)),
    shared,
  });
  return module.exports;
}

function compile(filename: string, use: string): Script {
  const source = readFileSync(filename);
  const cache = new CodeCache(use, source);
  const cachedData = cache.read();
  const script = new Script(source.toString('latin1'), { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) onceStarted(() => cache.write(() => script.createCachedData()));
  return script;
}

/** A command that fails, or only shows its help, has not called the functions that it usually needs. */
function onceStarted(act: () => void): void {
  if (process.argv.includes('--help')) return;
  const onExit = (code: number): void => {
    if (code === 0) act();
  };
  process.on('exit', onExit);
  setTimeout(() => {
    process.off('exit', onExit);
    act();
  }, STARTED_AFTER_MS).unref();
}
