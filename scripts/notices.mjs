// The licences of the packages that a bundle contains.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

/** The folders of the packages that these bundled files belong to. */
export function packagesOf(files) {
  return [...new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []))].sort();
}

export async function noticeOf(folder) {
  const { name, version, license } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
  const files = (await readdir(folder)).filter((file) => /^(un)?licen[cs]e|^notice|^copying/i.test(file));
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file), 'utf8')));
  return { name, version, text: [`${name} ${version} (${license})`, ...texts].join('\n\n').trim() };
}
