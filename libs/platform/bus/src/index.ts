export * from './ask-node';
export * from './connect';
export { explainRefusal } from './jetstream-refusals';
export * from './message-body';
export * from './sync-digest';
export * from './publish';
export * from './streams';
export * from './replayer';
