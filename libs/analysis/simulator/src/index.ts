export { checkpoint, firstCheckpoint, meanSlowdownOf, type Checkpoint } from './learner/checkpoint';
export * from './learner/trainer';
export * from './measure';
export * from './model';
export { MAX_SEED } from './seeds';
export * from './report';
export * from './trial';
