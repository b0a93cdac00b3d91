export * from './auto';
export * from './fixed';
export * from './law';
export * from './learned';
export * from './perceptron';
export type * from './policy';
export * from './shipped';
