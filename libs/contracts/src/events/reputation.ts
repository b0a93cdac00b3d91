import * as z from 'zod';
import { reason } from '../fields';

export const trustStatus = z.enum(['trusted', 'quarantined', 'probation']);
export type TrustStatus = z.infer<typeof trustStatus>;

export const reputationSchemas = {
  'berth.reputation.changed': z.object({ node: z.string(), score: z.number(), status: trustStatus, reason }),
};
