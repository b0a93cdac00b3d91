import { lstat, writeFile } from 'node:fs/promises';
import { InputError } from '@berth/contracts';
import { causeOf, replaceFile } from '@berth/files';

/**
 * Saves a command's result, such that an interruption leaves the old file whole. The file behind a symbolic link is
 * written in place, so that it keeps its owner and permissions.
 */
export async function saveFile(file: string, text: string): Promise<void> {
  try {
    const present = await lstat(file).catch(() => undefined);
    await (present?.isSymbolicLink()
      ? writeFile(file, text)
      : replaceFile(file, text, { mode: 0o666, durable: false }));
  } catch (error) {
    throw new InputError({ where: { file }, problem: `cannot be written: ${causeOf(error)}` });
  }
}
