/** What is known of a run before it starts. */
export interface Submission {
  job: string;
  inputKey?: string;
  inputBytes?: number;
  requestedBytes?: number;
}

/** One finished run, whichever kind of file it came from. */
export interface TraceRun extends Submission {
  /** Tells it from every other run, where the file can. */
  id?: string;
  /** The workflow run that it was part of. */
  execution?: string;
  submitMs: number;
  finishMs: number;
  runtimeMs: number;
  peakBytes: number;
}

export function startOf({ submitMs, finishMs, runtimeMs }: TraceRun): number {
  return Math.max(submitMs, finishMs - runtimeMs);
}

/** What one file holds. */
export interface Trace {
  file: string;
  runs: TraceRun[];
  /** The runs that say nothing of a peak: they did not succeed, or were not measured. */
  unusable: { job: string; outOfMemory: boolean }[];
}
