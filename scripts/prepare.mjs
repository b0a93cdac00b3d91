// npm runs this before it packs Berth, and when it installs Berth from Git.
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { build, program, root } from './checkout.mjs';

// Every `npx berth` in a clone runs this too, and must not replace the program under a running cluster.
if (process.env.npm_command !== 'exec' || !existsSync(program)) build();

// To install from Git, npm runs `npm install` in a temporary clone. With --global that inner run links the clone where
// the package belongs, and the package would be unpacked through the link and deleted with the clone.
const { _PACOTE_NO_PREPARE_: fromGit, npm_config_global_prefix: prefix } = process.env;
if (fromGit && prefix) {
  const place = join(prefix, 'lib', 'node_modules', 'berth');
  if (existsSync(place) && lstatSync(place).isSymbolicLink() && realpathSync(place) === realpathSync(root)) {
    unlinkSync(place);
    mkdirSync(place);
  }
}
