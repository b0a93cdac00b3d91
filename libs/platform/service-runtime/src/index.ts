export type * from './app';
export * from './logger';
