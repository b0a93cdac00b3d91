export { projectSizing } from './projection';
export { need } from './run';
export { sizing } from './sizing';
export type { SizingState } from './state';
export { learnRun, MAX_RUNS_PER_JOB, newHistory, type TightHistory } from './tight/history';
export { tightParameters, type TightParameters } from './tight/parameters';
export { roundSize, tightSize } from './tight/size';
