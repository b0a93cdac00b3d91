export type * from './app';
export * from './follower';
export * from './logger';
