import type { findingCodes, ReasonOf } from '@berth/contracts';

export type Finding = (typeof findingCodes)[number];

/** Why a node's score or status has changed. */
export type ChangeReason = ReasonOf<'berth.reputation.changed'>;
