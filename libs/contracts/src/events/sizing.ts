import * as z from 'zod';
import { reason } from '../fields';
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

export const sizingSchemas = {
  'berth.profile.resized': profileChange,
  'berth.profile.advised': profileChange,
  /** The runs no longer support the last advice, and suggest no other. */
  'berth.profile.advice-withdrawn': z.object({ profile: z.string(), reason }),
};
