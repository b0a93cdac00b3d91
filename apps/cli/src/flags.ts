import { InputError, plainWording } from '@berth/contracts';
import type * as z from 'zod';

/** Checks flags against the API's own schema, so that a mistake is named as it was typed, with no cluster up. */
export function checkFlags(schema: z.ZodType, flags: object): void {
  const [issue] = schema.safeParse(flags, { error: plainWording }).error?.issues ?? [];
  if (!issue) return;
  const [flag, problem] =
    issue.code === 'unrecognized_keys' ? [issue.keys[0], 'does not apply here'] : [issue.path[0], issue.message];
  throw new InputError({ where: { key: `--${String(flag)}` }, problem });
}
