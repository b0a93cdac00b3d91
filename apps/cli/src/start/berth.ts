/*
 * This folder starts Berth's programs quickly. Each entry is a small file that loads one of the large bundles in
 * `bundles/`, with the code that V8 compiled for it on an earlier run. `scripts/build-programs.mjs` builds both.
 */

import { loadBundle } from './load-bundle';

/** The commands that people wait for most often, and those that stay in memory, have a bundle with nothing else in it. */
const OWN_BUNDLES = ['run', 'get', 'up'];

const [command = '', operand = ''] = process.argv.slice(2);
const folder = `${import.meta.dirname}/chunks`;

/** If flags come before the part's name, only commander can tell which word it is. */
function bundleOfPart(): string {
  return operand === 'api' ? 'api' : operand.startsWith('-') ? 'berth' : 'service';
}

if (command === 'serve' || command === 'agent') {
  void import('@berth/hosting/tune-v8').then(({ tuneV8 }) => {
    // Compiled code fits only the flags that it was made under. So Node's own is loaded before they are set, and Berth's after.
    for (const name of ['node:tls', 'node:http', 'node:dns', 'node:child_process']) process.getBuiltinModule(name);
    tuneV8();
    if (command === 'agent') loadBundle(command, command, folder);
    else loadBundle(bundleOfPart(), `serve-${operand}`, folder);
  });
} else {
  loadBundle(OWN_BUNDLES.includes(command) ? command : 'berth', command, folder);
}
