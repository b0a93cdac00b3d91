import { ReportedRun, type ReportingContext } from '@berth/client/link';
import type { RunRecord } from '../state/run-record';
import type { RunStore } from '../state/run-store';

export interface RunContext extends ReportingContext<RunRecord> {
  store: RunStore;
}

/** A run that this node holds, with a folder for its record and its output. */
export class Run extends ReportedRun<RunRecord> {
  readonly directory: string;

  constructor(record: RunRecord, context: RunContext) {
    super(record, context);
    this.directory = context.store.directoryOf(record.runId);
  }
}
