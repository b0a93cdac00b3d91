export { projectSizing } from './projection';
export { sizing } from './sizing';
export type { SizingState } from './state';
export { learnRun, newHistory } from './tight/history';
export { tightParameters, type TightParameters } from './tight/parameters';
export { reasonFor, roundSize, tightSize } from './tight/size';
