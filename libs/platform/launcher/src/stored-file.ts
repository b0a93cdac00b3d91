import { existsSync, readFileSync } from 'node:fs';
import { InputError, messageOf, wordingForSecrets } from '@berth/contracts';
import { replaceFileSync } from '@berth/files';
import type * as z from 'zod';

export function writeStoredFile(file: string, value: { version: number }): void {
  replaceFileSync(file, `${JSON.stringify(value, null, 2)}\n`);
}

/** Reads one of Berth's own JSON files, or gives `undefined` if there is none. `hint` says what to do about a bad one. */
export function readStoredFile<T>(file: string, schema: z.ZodType<T>, hint: string): T | undefined {
  const content = readStoredJson(file, hint);
  if (content === undefined) return undefined;
  const parsed = schema.safeParse(content, { error: wordingForSecrets });
  if (parsed.success) return parsed.data;
  const [{ path, message }] = parsed.error.issues as [z.core.$ZodIssue];
  throw new InputError({ where: { file, key: path.join('.') }, problem: `${message}.`, hint });
}

/** The same, for a caller that checks the content itself. */
export function readStoredJson(file: string, hint: string): unknown {
  if (!existsSync(file)) return undefined;
  try {
    return JSON.parse(readFileSync(file, 'utf8').replace(/^\uFEFF/, ''));
  } catch (error) {
    // The parser's own message quotes the text, which holds credentials.
    const problem = error instanceof SyntaxError ? 'is not JSON in UTF-8.' : `cannot be read: ${messageOf(error)}.`;
    throw new InputError({ where: { file }, problem, hint });
  }
}
