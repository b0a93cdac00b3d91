import { count, type RunView } from '@berth/contracts';
import type { ReactNode } from 'react';
import { useOutputTails } from '../../api/output-tails';
import { Card, Empty } from '../../parts/card';
import { OutputBox } from '../../parts/output-box';
import { terminalText } from '../../parts/terminal-text';
import { localTime } from '../../parts/time';
import { byIndex } from '../workload/run-order';
import { mergeLines } from './merge-lines';

const FOLLOWED_OPEN = 8;
/** The last words of a replica that keeps ending are in a run that has ended. */
const FOLLOWED_ENDED = 4;
const SHOWN_LINES = 300;

function Lines({ service, runs }: { service: string; runs: RunView[] }): ReactNode {
  const tails = useOutputTails(service, runs);
  if (!tails) return <p className="loading muted">Loading…</p>;
  const lines = mergeLines(tails, SHOWN_LINES);
  const failures = [...new Set(tails.flatMap(({ failure }) => failure?.message ?? []))];
  return (
    <>
      {lines.length === 0 ? (
        <Empty title={failures.length > 0 ? 'No output to show' : 'No replica has printed anything yet'} />
      ) : (
        <OutputBox label="Lines" className="merged" version={tails}>
          {lines.map(({ tail: { run, stream }, offset, timeMs, bytes }) => (
            <div key={`${run.id} ${stream} ${offset}`}>
              <span title={`${stream} of ${run.id}, revision ${run.revision ?? 1}`}>
                {localTime(timeMs)} [{run.index}]
              </span>
              <span>{terminalText(bytes)}</span>
            </div>
          ))}
        </OutputBox>
      )}
      {failures.length > 0 && (
        <footer className="muted">
          {failures[0]} {failures.length > 1 && `That of ${count(failures.length - 1, 'other run')} is missing too.`}
        </footer>
      )}
    </>
  );
}

/** `ended` has the newest first. */
export function MergedOutputCard({
  service,
  open,
  ended,
}: {
  service: string;
  open: RunView[];
  ended: RunView[];
}): ReactNode {
  const started = byIndex(open.filter(({ status }) => status !== 'assigned'));
  const runs = [...started.slice(0, FOLLOWED_OPEN), ...ended.slice(0, FOLLOWED_ENDED)];
  if (runs.length === 0) return undefined;
  const remark = started.length > FOLLOWED_OPEN && (
    <span className="muted">
      Of the first {FOLLOWED_OPEN}. <code>berth logs {service}</code> prints more.
    </span>
  );
  return (
    <Card title="Output of the replicas" aside={remark}>
      {/* A run that ended between the two readings is in both. */}
      <Lines service={service} runs={[...new Map(runs.map((run) => [run.id, run])).values()]} />
    </Card>
  );
}
