import { count, formatDuration, type JobView } from '@berth/contracts';
import { Fragment, type ReactNode } from 'react';
import { Link } from 'react-router';
import { capitalised } from '../../parts/badge';
import { Card } from '../../parts/card';
import { Facts } from '../../parts/facts';
import { figure } from '../../parts/figures';
import { addresses } from '../../parts/links';
import { Table, type Column } from '../../parts/table';

type Cause = NonNullable<JobView['causes']>[number];

/** So that the histogram stays a glance. */
const MAX_BARS = 10;

function TaskLink({ job, index }: { job: JobView; index: number }): ReactNode {
  return (
    <Link to={addresses.workload(job.name, { job: job.id, task: String(index) })} aria-label={`Go to task ${index}`}>
      {index}
    </Link>
  );
}

function FailuresCard({ job, causes }: { job: JobView; causes: Cause[] }): ReactNode {
  const columns: Column<Cause>[] = [
    { name: 'Cause', cell: ({ cause }) => capitalised(cause) },
    { name: 'Tasks', kind: 'figure', cell: ({ tasks }) => figure(tasks) },
    {
      name: 'Which',
      kind: 'prose',
      cell: ({ first, tasks, message }) => (
        <>
          <div className="indexes">
            {first
              .toSorted((a, b) => a - b)
              .map((index) => (
                <TaskLink key={index} job={job} index={index} />
              ))}
            {tasks > first.length && <span className="muted">and {figure(tasks - first.length)} more</span>}
          </div>
          <span className="clamped muted">{message}</span>
        </>
      ),
    },
  ];
  return (
    <Card title="Failures by cause">
      <Table label="Failures by cause" columns={columns} rows={causes} keyOf={({ cause }) => cause} />
    </Card>
  );
}

function DurationsCard({ job, durations }: { job: JobView; durations: NonNullable<JobView['durations']> }): ReactNode {
  const { shortestMs, meanMs, longestMs, longestIndex, histogram } = durations;
  const joined = Math.ceil(histogram.length / MAX_BARS);
  const bars = histogram.flatMap(({ fromMs }, place) => {
    if (place % joined > 0) return [];
    const tasks = histogram.slice(place, place + joined).reduce((sum, bar) => sum + bar.tasks, 0);
    const toMs = histogram[place + joined]?.fromMs ?? longestMs;
    const bounds = new Set([Math.max(fromMs, shortestMs), toMs].map(formatDuration));
    return { name: [...bounds].join(' to '), tasks };
  });
  const most = Math.max(...bars.map(({ tasks }) => tasks));
  const facts = {
    Shortest: formatDuration(shortestMs),
    Mean: formatDuration(meanMs),
    Longest: (
      <p>
        {formatDuration(longestMs)}, task <TaskLink job={job} index={longestIndex} />
      </p>
    ),
  };
  return (
    <Card title="Durations" aside={<span className="muted">Of the {figure(job.succeeded)} that succeeded</span>}>
      <Facts facts={facts} />
      <dl className="histogram">
        {bars.map(({ name, tasks }) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd className="track busy" aria-hidden>
              {tasks > 0 && <span className="span" style={{ width: `${(100 * tasks) / most}%` }} />}
            </dd>
            <dd title={count(tasks, 'task')}>{figure(tasks)}</dd>
          </Fragment>
        ))}
      </dl>
    </Card>
  );
}

/** How a job's tasks have ended so far. */
export function Outcomes({ job }: { job: JobView }): ReactNode {
  const { causes, durations } = job;
  if (!causes && !durations) return undefined;
  return (
    <div className="split">
      {causes && <FailuresCard job={job} causes={causes} />}
      {durations && <DurationsCard job={job} durations={durations} />}
    </div>
  );
}
