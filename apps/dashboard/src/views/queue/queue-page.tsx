import {
  count,
  describeRequest,
  formatDuration,
  SECOND_MS,
  type JobView,
  type RunView,
  type ScheduleView,
} from '@berth/contracts';
import type { ReactNode } from 'react';
import { useOwnTeam } from '../../api/caller';
import { useQueue, type Queue } from '../../api/queue';
import { Badge } from '../../parts/badge';
import { Card, Empty } from '../../parts/card';
import { figure } from '../../parts/figures';
import { Heading } from '../../parts/heading';
import { NodeLink, RunLink, WorkloadLink } from '../../parts/links';
import { Loaded } from '../../parts/loaded';
import { durationOf, keyOfRun } from '../../parts/runs-table';
import { Table, type Column } from '../../parts/table';
import { teamColumn, TeamFilter, useChosenTeam } from '../../parts/team';
import { Time, useNow } from '../../parts/time';
import { ExpectedStart, whyItWaits } from '../workload/outlook';
import { PipelinesCard } from './pipelines-card';
import { ReservationsCard } from './reservations-card';

const PAGE_ROWS = 10;

function Countdown({ to }: { to: string }): ReactNode {
  const leftMs = Date.parse(to) - useNow();
  return (
    <>
      <Time at={to} />{' '}
      <span className="muted">{leftMs > 0 ? `in ${formatDuration(Math.max(SECOND_MS, leftMs))}` : 'due'}</span>
    </>
  );
}

function sizeOf({ asked, tasks }: JobView): string | undefined {
  const times = tasks === 1 ? '' : `${asked?.gang ? 'Gang of ' : ''}${figure(tasks)} × `;
  return asked && times + describeRequest(asked);
}

const jobColumns: Column<JobView>[] = [
  { name: 'Job', cell: ({ id, name }) => <WorkloadLink name={name} job={id} /> },
  teamColumn,
  { name: 'Wants', cell: sizeOf },
  { name: 'Ahead', kind: 'figure', cell: ({ ahead }) => ahead !== undefined && figure(ahead) },
  {
    name: 'Starts',
    cell: ({ expectedStartAt, running }) =>
      running > 0 ? `${figure(running)} running` : expectedStartAt && <ExpectedStart at={expectedStartAt} />,
  },
  { name: 'Why', kind: 'prose', cell: (job) => <span className="clamped">{whyItWaits(job)}</span> },
];

/** Jobs in line for room, then those under way, then those that wait for something else. */
function placeOf({ running, ahead }: JobView): number {
  return ahead ?? Number.MAX_SAFE_INTEGER - Number(running > 0);
}

function WaitingCard({ queue: { jobs, hasMoreJobs, waiting } }: { queue: Queue }): ReactNode {
  const aside = hasMoreJobs && `The oldest ${count(jobs.length, 'job')}, of ${figure(waiting)} workloads that wait`;
  return (
    <Card title="Waiting" aside={aside && <span className="muted">{aside}</span>}>
      {jobs.length === 0 ? (
        <Empty title={hasMoreJobs ? 'None of the oldest jobs waits' : 'No job waits'} />
      ) : (
        <Table
          label="Waiting"
          columns={jobColumns}
          rows={jobs.toSorted((a, b) => placeOf(a) - placeOf(b))}
          keyOf={({ id }) => id}
          pageRows={PAGE_ROWS}
        />
      )}
    </Card>
  );
}

const preemptedColumns: Column<RunView>[] = [
  { name: 'Run', cell: (run) => <RunLink run={run} /> },
  teamColumn,
  { name: 'Node', cell: ({ node }) => <NodeLink id={node} /> },
  {
    name: 'Stopped',
    cell: ({ finishedAt, status }) => (finishedAt ? <Time at={finishedAt} /> : <Badge status={status} />),
  },
  { name: 'Had run', kind: 'figure', cell: durationOf },
  { name: 'Why', kind: 'prose', cell: ({ reason }) => <span className="clamped">{reason?.message}</span> },
];

/** What has no time yet is the latest. */
function timeOrLast(at: string | undefined): number {
  return at === undefined ? Number.MAX_SAFE_INTEGER : Date.parse(at);
}

function PreemptionsCard({ queue: { preempted } }: { queue: Queue }): ReactNode {
  const { items, next } = preempted;
  return (
    <Card title="Preemptions" aside={next && <span className="muted">The {items.length} that started last</span>}>
      {items.length === 0 ? (
        <Empty title="No run has been preempted">
          Only a job with <code>preemptible: true</code> is ever stopped for other work.
        </Empty>
      ) : (
        <Table
          label="Preemptions"
          columns={preemptedColumns}
          rows={items.toSorted((a, b) => timeOrLast(b.finishedAt) - timeOrLast(a.finishedAt))}
          keyOf={keyOfRun}
          pageRows={5}
        />
      )}
    </Card>
  );
}

function LastFiring({ schedule: { id, last } }: { schedule: ScheduleView }): ReactNode {
  if (!last) return <span className="muted">It has not fired yet.</span>;
  return (
    <p>
      <Time at={last.at} /> {last.job === undefined ? last.reason.message : <WorkloadLink name={id} job={last.job} />}
    </p>
  );
}

const scheduleColumns: Column<ScheduleView>[] = [
  { name: 'Schedule', cell: ({ id }) => id },
  { name: 'Status', cell: ({ status }) => <Badge status={status} tone={status === 'active' ? 'good' : 'warn'} /> },
  teamColumn,
  {
    name: 'When',
    cell: ({ cron, timeZone }) => (
      <>
        <code>{cron}</code> <span className="muted">{timeZone}</span>
      </>
    ),
  },
  { name: 'Next firing', cell: ({ nextAt }) => (nextAt ? <Countdown to={nextAt} /> : 'Never') },
  { name: 'Last firing', kind: 'prose', cell: (schedule) => <LastFiring schedule={schedule} /> },
];

function SchedulesCard({ queue: { schedules } }: { queue: Queue }): ReactNode {
  const { items, next } = schedules;
  return (
    <Card title="Schedules" aside={next && <span className="muted">The oldest {figure(items.length)}</span>}>
      {items.length === 0 ? (
        <Empty title="There is no schedule">
          A document of <code>kind: schedule</code> launches a job at set times.
        </Empty>
      ) : (
        <Table
          label="Schedules"
          columns={scheduleColumns}
          rows={items.toSorted((a, b) => timeOrLast(a.nextAt) - timeOrLast(b.nextAt))}
          keyOf={({ id }) => id}
          pageRows={PAGE_ROWS}
        />
      )}
    </Card>
  );
}

export function QueuePage(): ReactNode {
  const team = useChosenTeam();
  const ownTeam = useOwnTeam();
  const scope = ownTeam === undefined ? '' : ` Only the work of ${ownTeam} is shown.`;
  return (
    <>
      <Heading title="Queue" about={`What waits, what room is kept or made for it, and what is yet to come.${scope}`}>
        <TeamFilter />
      </Heading>
      <Loaded reading={useQueue(team)}>
        {(queue) => (
          <>
            <WaitingCard queue={queue} />
            <ReservationsCard reservations={queue.reservations} clipped={queue.hasMoreReservations} />
            <PreemptionsCard queue={queue} />
            <PipelinesCard pipelines={queue.pipelines} />
            <SchedulesCard queue={queue} />
          </>
        )}
      </Loaded>
    </>
  );
}
