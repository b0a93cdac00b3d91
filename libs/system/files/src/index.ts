/* Where Berth keeps its files, writing them so that a crash leaves none half written, and wording the system's errors. */

export * from './data-directory';
export * from './json-file';
export * from './replace-file';
export * from './system-error';
export * from './write-output';
