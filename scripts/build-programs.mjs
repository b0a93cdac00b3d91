// Builds `berth`, Slurm's commands and the program of the API's threads. `apps/cli/src/start` says how they are loaded.
import { chmod, mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { bundle } from './bundle.mjs';
import { Pieces } from './join-pieces.mjs';
import { quickSpreads } from './quick-spreads.mjs';

const CLI = 'apps/cli/src';
const entryOf = (command) => `${CLI}/start/bundles/${command}.ts`;
const appOf = (name) => `apps/${name}/src/index.ts`;

/**
 * A bundle has all that its `entry` may import, but for the dynamic imports in `without`. If it names its `usual` dynamic
 * imports, the others go to a second script, which is read only when one of them is needed.
 */
const BUNDLES = {
  berth: { entry: entryOf('berth') },
  run: { entry: entryOf('run'), usual: [`${CLI}/actions/run.ts`, `${CLI}/runs/watch-job.ts`] },
  get: { entry: entryOf('get'), usual: [`${CLI}/actions/get.ts`] },
  up: { entry: entryOf('up') },
  agent: { entry: entryOf('agent') },
  api: { entry: entryOf('serve'), without: ['placement', 'reputation', 'sizing'].map(appOf) },
  service: { entry: entryOf('serve'), without: [appOf('api')] },
  past: { entry: 'apps/api/src/past/thread/main.ts' },
  slurm: { entry: 'apps/slurm/src/main.ts', usual: [] },
};

/** An entry takes Node's modules with `require`. An `import` of one would also load all that it has left for later. */
const AS_MODULE = `const { createRequire } = process.getBuiltinModule?.('node:module') ?? (await import('node:module'));
const require = createRequire(import.meta.url);
const __dirname = require('node:path').dirname(require('node:url').fileURLToPath(import.meta.url));`;
const SHEBANG = '#!/usr/bin/env node';

/** A script cannot `import()`, so its loader does that for it. */
const importsThroughLoader = {
  name: 'imports-through-loader',
  setup: (build) =>
    build.onLoad({ filter: /\/replay\/src\/import-module\.ts$/ }, () => ({
      contents: 'export const importModule = (url) => berthLoader.import(url);',
    })),
};

/** Commander wants this module for commands that are programs of their own, and Berth has none. */
const commanderWithoutSpawn = {
  name: 'commander-without-spawn',
  setup(build) {
    build.onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      importer.includes('/node_modules/commander/') ? { path, namespace: 'unused' } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: '' }));
  },
};

/** Gives the paths of the files that were bundled. */
export async function buildPrograms(dist) {
  const [folder, chunks] = [join(dist, 'pieces'), join(dist, 'chunks')];
  // Only when it splits does esbuild leave out, behind a dynamic import, those files of a library that are not used.
  const { metafile } = await bundle({
    entryPoints: [...new Set(Object.values(BUNDLES).map(({ entry }) => entry))],
    entryNames: '[name]-[hash]',
    outdir: folder,
    splitting: true,
    banner: {},
    plugins: [importsThroughLoader, commanderWithoutSpawn, quickSpreads],
    legalComments: 'none',
    metafile: true,
  });
  await mkdir(chunks);
  const pieces = new Pieces(folder, metafile.outputs);
  const scripts = await Promise.all(Object.entries(BUNDLES).map(([name, options]) => pieces.join(name, options)));
  for (const [name, text] of scripts.flatMap(Object.entries)) {
    await writeFile(join(chunks, `${name}.js`), text);
  }
  await rm(folder, { recursive: true });

  const buildEntry = (name, file, js = '') =>
    bundle({
      entryPoints: [`${CLI}/start/${name}.ts`],
      outfile: join(dist, file),
      format: 'cjs',
      banner: { js },
      define: { 'import.meta.dirname': '__dirname' },
    });
  // The package's `bin` is CommonJS, which Node starts sooner. Links and units may name the other.
  await buildEntry('berth', 'berth.cjs', SHEBANG);
  await buildEntry('berth', 'berth.js', `${SHEBANG}\n${AS_MODULE}`);
  for (const file of ['berth.cjs', 'berth.js']) await chmod(join(dist, file), 0o755);
  // The API looks for this one next to its bundle.
  await buildEntry('past-thread', 'chunks/past-thread.js', AS_MODULE);
  await buildEntry('slurm', 'slurm.cjs');
  return Object.keys(metafile.inputs);
}
