import * as z from 'zod';
import { amount, reason } from '../fields';
import { profileSize } from './specs';

const profileChange = z.object({
  profile: z.string(),
  workload: z.string().optional(),
  from: profileSize,
  to: profileSize,
  revert: z.boolean(),
  reason,
});
export type ProfileChange = z.infer<typeof profileChange>;

const jobSize = z.object({
  job: z.string(),
  workload: z.string(),
  profile: z.string(),
  memoryBytes: amount,
  /** For a task that is killed at `memoryBytes`. */
  retryMemoryBytes: amount,
  /** True in mode `advise`, where the job runs at its profile's cap all the same. */
  advisory: z.boolean(),
  reason,
});
export type JobSize = z.infer<typeof jobSize>;

export const sizingSchemas = {
  /** The answer to a submission under a `tight` profile. */
  'berth.job.sized': jobSize,
  'berth.profile.resized': profileChange,
  'berth.profile.advised': profileChange,
  /** The runs no longer support the last advice, and suggest no other. */
  'berth.profile.advice-withdrawn': z.object({ profile: z.string(), reason }),
};
