import type { ReasonOf } from '@berth/contracts';

export type ChangeReason = ReasonOf<'berth.profile.resized' | 'berth.profile.advised'>;
export type WithdrawalReason = ReasonOf<'berth.profile.advice-withdrawn'>;
export type JobSizeReason = ReasonOf<'berth.job.sized'>;
