import { existsSync, lstatSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { InputError, messageOf } from '@berth/contracts';
import { commandNames, type CommandName } from './names';

const MARK = '// Written by `berth slurm install`.';
const LONGEST_FILE_BYTES = 16_384;

/** It works as either kind of module, since a package.json above the folder decides which it is. */
function textOf(name: CommandName, bundle: string): string {
  // The Node that runs Berth, so that a job with another PATH finds one. A #! line is short, and cannot quote.
  const node = /^\S{1,120}$/.test(process.execPath) ? process.execPath : '/usr/bin/env node';
  return [
    `#!${node}`,
    MARK,
    `const bundle = ${JSON.stringify(bundle)};`,
    "const load = typeof require === 'function' ? require : process.getBuiltinModule('node:module').createRequire(bundle);",
    `load(bundle).main('${name}');`,
    '',
  ].join('\n');
}

function isForeign(path: string): boolean {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (!found) return false;
  return !found.isFile() || found.size > LONGEST_FILE_BYTES || !readFileSync(path, 'utf8').includes(MARK);
}

/** Writes a small file for each command, which loads `bundle`, and gives their paths. It replaces only its own. */
export function installCommands(directory: string, bundle: string): string[] {
  const pathOf = (name: string): string => join(resolve(directory), name);
  try {
    const foreign = existsSync(directory) ? commandNames.map(pathOf).find(isForeign) : undefined;
    if (foreign !== undefined) {
      const hint = "Choose another folder, and put it first on PATH. Slurm's own commands can stay where they are.";
      throw new InputError({ where: { file: foreign }, problem: 'exists, and Berth did not write it.', hint });
    }
    mkdirSync(directory, { recursive: true });
    for (const name of commandNames) {
      // A job may be starting one of them just now.
      const draft = pathOf(`.${name}.${process.pid}`);
      writeFileSync(draft, textOf(name, bundle), { mode: 0o755 });
      renameSync(draft, pathOf(name));
    }
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError({ where: { file: directory }, problem: `cannot hold the commands: ${messageOf(error)}.` });
  }
  return commandNames.map(pathOf);
}
