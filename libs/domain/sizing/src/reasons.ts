import type { Reason } from '@berth/contracts';

/** The reason of a `profile.resized` or a `profile.advised`. */
export type ChangeReason = Reason & {
  code: 'loweredTooFar' | 'metCap' | 'oversized' | 'congested' | 'idleSlots' | 'cpuBound' | 'idleCpus';
};

/** The reason of a `profile.advice-withdrawn`. */
export type WithdrawalReason = Reason & { code: 'noLongerSupported' };

/** The reason of a `job.sized`. */
export type JobSizeReason = Reason & { code: 'nearestRuns' | 'noHistory' };
