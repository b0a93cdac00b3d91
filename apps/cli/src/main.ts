#!/usr/bin/env node
import { reportFailure } from './failure';
import { createProgram } from './program';

// `berth events | head` closes the pipe once it has seen enough, which is no failure.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
    // A command that must clean up first listens for the error too.
    if (stream === process.stdout && stream.listenerCount('error') === 1) process.exit();
  });
}

try {
  await createProgram().parseAsync();
} catch (error) {
  process.exitCode = await reportFailure(error);
}
