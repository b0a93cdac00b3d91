import { formatBytes, outputStreams, type OutputStream, type RunView } from '@berth/contracts';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { useOutput, type Output } from '../../api/output';
import { Badge } from '../../parts/badge';
import { Card, Empty } from '../../parts/card';
import { useChoices } from '../../parts/choices';
import { Facts } from '../../parts/facts';
import { cpus, roughBytes } from '../../parts/figures';
import { addresses, NodeLink, ProfileLink } from '../../parts/links';
import { OutputBox } from '../../parts/output-box';
import { durationOf, keyOfRun } from '../../parts/runs-table';
import { terminalText } from '../../parts/terminal-text';
import { Time } from '../../parts/time';

export function RunCard({ run }: { run: RunView }): ReactNode {
  const { id, status, node, profile, position, limits, memoryPeakBytes, oom, reason, message } = run;
  const facts = {
    Status: <Badge status={status} />,
    Node: <NodeLink id={node} />,
    Family: run.family,
    Started: run.startedAt && <Time at={run.startedAt} />,
    Took: durationOf(run),
    'Exit code': run.exitCode,
    Port: run.port,
    CPUs: limits?.cpuMillis !== undefined && cpus(limits.cpuMillis),
    'Memory cap': limits?.memoryBytes !== undefined && formatBytes(limits.memoryBytes),
    'Memory peak': memoryPeakBytes !== undefined && roughBytes(memoryPeakBytes),
    Killed: oom?.killed && 'Out of memory',
    Profile: profile && <ProfileLink id={profile} />,
  };
  // The link that chose this run may be far above it.
  const card = useRef<HTMLElement>(null);
  const isAsked = useChoices()[0].run === id;
  useEffect(() => {
    if (isAsked) card.current?.scrollIntoView({ block: 'nearest' });
  }, [isAsked, id]);

  return (
    <Card
      ref={card}
      title={`Run ${id}`}
      aside={position !== undefined && <Link to={addresses.event(position)}>Why this node?</Link>}
    >
      <Facts facts={facts} />
      {reason && <p className="notice plain">{reason.message}</p>}
      {message && message !== reason?.message && (
        <figure>
          <figcaption>Message</figcaption>
          <pre>{message}</pre>
        </figure>
      )}
      {position === undefined ? (
        <footer className="muted">Another scheduler started this run, and has its output.</footer>
      ) : (
        <Streams key={keyOfRun(run)} run={run} />
      )}
    </Card>
  );
}

/** The first stream to have anything is opened, and stays open when the other has something too. */
function Streams({ run }: { run: RunView }): ReactNode {
  const outputs = { stdout: useOutput(run, 'stdout'), stderr: useOutput(run, 'stderr') };
  const [opened, open] = useState<OutputStream>();
  const written = outputs.stdout && outputStreams.find((each) => outputs[each]?.bytes);
  if (opened === undefined && written) open(written);
  const stream = opened ?? 'stdout';
  return (
    <figure>
      <figcaption className="row">
        Output
        {outputStreams.map((each) => (
          <button key={each} aria-pressed={each === stream} onClick={() => open(each)}>
            {each}
          </button>
        ))}
        {outputStreams.every((each) => outputs[each]?.bytes) && 'It has written to both.'}
      </figcaption>
      <Stream key={stream} run={run} stream={stream} output={opened || outputs.stderr ? outputs[stream] : undefined} />
    </figure>
  );
}

function Stream({ run, stream, output }: { run: RunView; stream: OutputStream; output?: Output }): ReactNode {
  if (!output) return <p className="loading muted">Loading…</p>;
  const { bytes, next, ended, error } = output;
  if (bytes === '')
    return (
      <Empty title={error ? 'No output to show' : `Nothing on ${stream}${ended ? '' : ' yet'}`}>{error?.message}</Empty>
    );
  return (
    <>
      <OutputBox label={stream} version={next}>
        {terminalText(bytes)}
      </OutputBox>
      {error && <p className="muted">{error.message}</p>}
      {next > bytes.length && (
        <p className="muted">
          This is the last {roughBytes(bytes.length)}. <code>berth logs {run.id}</code> prints all that the node keeps.
        </p>
      )}
    </>
  );
}
