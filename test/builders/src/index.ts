export * from './decisions';
export * from './events';
export * from './growth';
export * from './log';
export * from './random';
export * from './runs';
export * from './views';
