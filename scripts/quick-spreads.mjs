/*
 * In Node 20, an object that begins with a spread and then gains a key, as `{ ...run, port }` does, gets a hidden class of
 * its own each time. That takes twenty times as long as it should, and slows all code that reads the object. With an empty
 * spread in front it means the same and is made in the usual way, so the build adds one.
 */
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';

const ts = createRequire(import.meta.url)('typescript');

/** A variable, since esbuild would take a literal out again. */
const EMPTY = 'berthNoKeys';

/** Where each object literal's leading spread begins, in order. */
function leadingSpreads(path, text) {
  const file = ts.createSourceFile(path, text, ts.ScriptTarget.Latest);
  const starts = [];
  const visit = (node) => {
    const [first] = ts.isObjectLiteralExpression(node) ? node.properties : [];
    if (first && ts.isSpreadAssignment(first)) starts.push(first.getStart(file));
    ts.forEachChild(node, visit);
  };
  visit(file);
  return starts;
}

export const quickSpreads = {
  name: 'quick-spreads',
  setup: (build) =>
    build.onLoad({ filter: /\.(ts|[cm]?js)$/, namespace: 'file' }, async ({ path }) => {
      const text = await readFile(path, 'utf8');
      const starts = /\{\s*\.\.\./.test(text) ? leadingSpreads(path, text) : [];
      if (starts.length === 0) return undefined;
      const parts = [0, ...starts].map((start, index) => text.slice(start, starts[index]));
      return { contents: `${parts.join(`...${EMPTY}, `)}\nvar ${EMPTY} = {};\n`, loader: 'default' };
    }),
};
