import { rename, rm, writeFile } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import { InputError, messageOf } from '@berth/contracts';

/** Replaces a file in one step, so that an interruption leaves the old one whole. */
export async function saveFile(file: string, text: string): Promise<void> {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    await writeFile(draft, text);
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    const [, cause = messageOf(error)] = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0) ?? [];
    throw new InputError({ where: { file }, problem: `cannot be written: ${cause}` });
  }
}
