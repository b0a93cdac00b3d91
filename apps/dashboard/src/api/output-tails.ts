import { KiB, outputStreams, SECOND_MS, type OutputPiece, type OutputStream, type RunView } from '@berth/contracts';
import { useQuery } from '@tanstack/react-query';
import { queryClient } from './live';
import { get } from './request';

const KEPT_BYTES = 16 * KiB;
const POLL_MS = 2 * SECOND_MS;
/** A node that does not answer holds up the others while it is asked. */
const RETRY_AFTER_MS = 15 * SECOND_MS;

/** The end of one stream of a run. */
export interface OutputTail extends Pick<OutputPiece, 'next' | 'ended'> {
  run: RunView;
  stream: OutputStream;
  /** With a character for each byte, up to `next`. */
  bytes: string;
  times: NonNullable<OutputPiece['times']>;
  failure?: { message: string; atMs: number };
}

function extended(tail: OutputTail, { offset, base64, next, ended, times }: OutputPiece): OutputTail {
  const bytes = ((offset === tail.next ? tail.bytes : '') + atob(base64)).slice(-KEPT_BYTES);
  // An older agent tells no times, and then a line counts from when it was read.
  const all = base64 === '' ? tail.times : [...tail.times, ...(times ?? [{ offset, timeMs: Date.now() }])];
  const first = all.findLastIndex((time) => time.offset <= next - bytes.length);
  return { ...tail, bytes, next, ended, times: all.slice(Math.max(0, first)), failure: undefined };
}

async function readOn(before: OutputTail, signal: AbortSignal): Promise<OutputTail> {
  const { run, stream, failure } = before;
  if (before.ended || (failure && Date.now() < failure.atMs + RETRY_AFTER_MS)) return before;
  const query = { node: run.node, stream, lastBytes: KEPT_BYTES, times: 'true' };
  try {
    const piece = await get(
      '/v1/runs/:id/output',
      { params: { id: run.id }, query: { ...query, offset: before.next } },
      signal,
    );
    const tail = extended(before, piece);
    // A stream that grows as fast as it is read must not keep the others waiting.
    return piece.more && tail.bytes.length < KEPT_BYTES ? await readOn(tail, signal) : tail;
  } catch (error) {
    return { ...before, failure: { message: (error as Error).message, atMs: Date.now() } };
  }
}

/** Follows both streams of a few runs. They are asked in turn, since a browser has only a few connections. */
export function useOutputTails(name: string, runs: readonly RunView[]): OutputTail[] | undefined {
  const queryKey = ['output tails', name];
  return useQuery({
    queryKey,
    async queryFn({ signal }): Promise<OutputTail[]> {
      const known = queryClient.getQueryData<OutputTail[]>(queryKey) ?? [];
      const tails: OutputTail[] = [];
      for (const run of runs) {
        const read = (stream: OutputStream): Promise<OutputTail> => {
          const tail = known.find((each) => each.run.id === run.id && each.stream === stream);
          return readOn(tail ?? { run, stream, bytes: '', next: 0, ended: false, times: [] }, signal);
        };
        tails.push(...(await Promise.all(outputStreams.map(read))));
      }
      return tails;
    },
    refetchInterval: POLL_MS,
  }).data;
}
