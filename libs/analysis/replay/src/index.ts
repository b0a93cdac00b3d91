export { deciders, projections } from './deciders';
export type * from './history';
export { isReleased, livePlacement, loadReleased, placementOf, type PlacementRules } from './released';
export { verify, type Difference, type Unchecked, type Verification, type VerifyOptions } from './verify';
export { isStanding, PastFold, type SavedFold } from './past-fold';
export type { Model, PastItem } from './past-list';
export { overlayPolicy, type ProfileEdit, type Proposal } from './what-if/proposal';
export type { Figures } from './what-if/scorecard';
export { whatIf, type Comparison } from './what-if/what-if';
