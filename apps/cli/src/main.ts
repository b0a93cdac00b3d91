#!/usr/bin/env node
import { reportFailure } from './failure';
import { createProgram } from './program';

// `berth events | head` closes the pipe once it has seen enough, which is no failure.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
    if (stream === process.stdout) process.exit();
  });
}

try {
  await createProgram().parseAsync();
} catch (error) {
  process.exitCode = await reportFailure(error);
}
