import { loadBundle } from './load-bundle';

/** What the files of `berth slurm install` call. They outlive an upgrade, so keep its name and its argument. */
export function main(command: string): Promise<void> {
  const bundle = loadBundle('slurm', command, `${import.meta.dirname}/chunks`) as { main: typeof main };
  return bundle.main(command);
}
