import { InputError, plainWording } from '@berth/contracts';
import type * as z from 'zod';

/** For each flag whose value came from the environment, the name of its variable. */
export type Variables = Record<string, string | undefined>;

/** Checks flags against the API's own schema, so that a mistake is named as it was typed, with no cluster up. */
export function checkFlags<Flags>(schema: z.ZodType<Flags>, flags: object, variables: Variables = {}): Flags {
  const parsed = schema.safeParse(flags, { error: plainWording });
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues as [z.core.$ZodIssue];
  const [flag, problem] =
    issue.code === 'unrecognized_keys' ? [issue.keys[0], 'does not apply here'] : [issue.path[0], issue.message];
  throw new InputError({ where: { key: variables[String(flag)] ?? flagOf(String(flag)) }, problem });
}

/** Refuses the first of the flags that a command has left over. */
export function refuseFlags(flags: object, problem = 'does not apply here'): void {
  const [key] = Object.keys(flags);
  if (key !== undefined) throw new InputError({ where: { key: flagOf(key) }, problem });
}

/** `minNodes` is `--min-nodes`. */
export function flagOf(key: string): string {
  return `--${key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}

/** Text that is no number stays text, so that the complaint can quote it. */
export function asNumber(text: unknown): unknown {
  return typeof text === 'string' && text.trim() !== '' && Number.isFinite(Number(text)) ? Number(text) : text;
}
