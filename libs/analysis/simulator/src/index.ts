export { checkpoint, firstCheckpoint, meanSlowdownOf, type Checkpoint } from './learner/checkpoint';
export * from './learner/trainer';
export * from './measure';
export * from './model';
export { MAX_SEED } from './random';
export * from './report';
export * from './trial';
