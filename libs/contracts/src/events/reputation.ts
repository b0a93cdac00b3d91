import * as z from 'zod';
import { amount, reason } from '../fields';

export const trustStatus = z.enum(['trusted', 'quarantined', 'probation']);
export type TrustStatus = z.infer<typeof trustStatus>;

export const reputationSchemas = {
  'berth.reputation.changed': z.object({
    node: z.string(),
    score: z.number(),
    status: trustStatus,
    reason,
    /** The last position that it takes account of. */
    asOf: amount.optional(),
  }),
};
