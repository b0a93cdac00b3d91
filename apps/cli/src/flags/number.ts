import * as z from 'zod';
import { asNumber } from './check';

export function numberFlag(schema: z.ZodType<number>): z.ZodType<number> {
  return z.preprocess(asNumber, schema);
}
