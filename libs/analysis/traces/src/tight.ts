import { sizeAfterKill } from '@berth/contracts';
import { learnRun, newHistory, tightSize, type TightParameters } from '@berth/sizing';
import type { SizingPolicy } from './replay';

/** The live policy, with each run's request for its profile's cap. */
export function tightPolicy(parameters?: TightParameters): SizingPolicy {
  const history = newHistory();
  return {
    learn: (run) => learnRun(history, run.job, run),
    size({ job, inputKey, inputBytes, requestedBytes: capBytes }) {
      const size = tightSize(history, job, { inputKey, inputBytes, capBytes }, parameters);
      if (!size) return { firstBytes: capBytes };
      return { firstBytes: size.memoryBytes, after: (bytes) => sizeAfterKill(bytes, size.retryMemoryBytes, capBytes) };
    },
  };
}
