import { limits } from '@berth/contracts';
import { ApiProblem } from '../http/problems';
import { sha256 } from '../sha256';

const JOB_SUFFIX_LENGTH = 10;

/** Each token has keys of its own. */
export function scopedKey(actor: string, key: string): string {
  if (key.length === 0 || key.length > limits.idLength) {
    throw new ApiProblem('invalidRequest', `Idempotency-Key: must be 1 to ${limits.idLength} characters long`);
  }
  return `${actor}/${key}`;
}

/** The same seed gives the same id, which is how a retry gets the answer that the first request got. */
export function jobId(name: string, seed: string): string {
  const digits = BigInt(`0x${sha256(seed)}`).toString(36);
  return `${name}-${digits.slice(-JOB_SUFFIX_LENGTH)}`;
}
