/** Resolves on the first signal to stop. Later ones are ignored, since npm repeats the terminal's Ctrl-C. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve());
  });
}
