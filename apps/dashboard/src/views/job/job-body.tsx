import { describeRequest, type JobView, type RunView } from '@berth/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useAnswer } from '../../api/live';
import { toneOf } from '../../parts/badge';
import { Card } from '../../parts/card';
import { Facts } from '../../parts/facts';
import { figure } from '../../parts/figures';
import { addresses, ProfileLink, WorkloadLink } from '../../parts/links';
import { durationOf } from '../../parts/runs-table';
import { Time } from '../../parts/time';
import { WaitCard } from '../workload/wait-card';
import { Outcomes } from './outcomes';
import { ProgressBar, ProgressKey } from './progress';
import { TasksCard } from './tasks-card';

/** The lists leave the command out, so it comes from the job's document. */
function useCommand(id: string): string | undefined {
  const request = { params: { kind: 'job' }, query: { name: id } } as const;
  const [document] = useAnswer('/v1/documents/:kind', request, { still: true }).value?.items ?? [];
  const { image, command } = (document ?? {}) as { image?: string; command?: string[] };
  return [image ?? [], command ?? []].flat().join(' ') || undefined;
}

function Summary({ job }: { job: JobView }): ReactNode {
  const { name, asked, copies, profile, retryOf, submittedAt, startedAt } = job;
  const command = useCommand(job.id);
  const facts = {
    Number: job.number,
    Owner: job.owner,
    Team: job.team,
    Submitted: <Time at={submittedAt} />,
    Started: startedAt && <Time at={startedAt} />,
    Took: durationOf(job),
    'Each task': profile === undefined ? asked && describeRequest(asked) : <ProfileLink id={profile} />,
    Copies: copies && `${figure(copies.started)}, of which ${figure(copies.won)} finished first`,
    'Retry of': retryOf && <WorkloadLink name={name} job={retryOf.job} />,
    Pipeline: job.after?.length ? <Link to={addresses.pipeline(job.id)}>Its graph</Link> : undefined,
    Command: command && <code className="clamped">{command}</code>,
  };
  return (
    <Card title="Progress" aside={<ProgressKey job={job} />}>
      <div className="inset">
        <ProgressBar job={job} />
      </div>
      <Facts facts={facts} />
    </Card>
  );
}

/** One submission as a whole, and then a page of its tasks. */
export function JobBody({ job, asked }: { job: JobView; asked: RunView | undefined }): ReactNode {
  const { id, status, reason, finishedAt } = job;
  const hasEnded = finishedAt !== undefined;
  return (
    <>
      {hasEnded && job.succeeded < job.tasks && reason && (
        <p className={`notice ${toneOf(status)}`}>{reason.message}</p>
      )}
      <Summary job={job} />
      {!hasEnded && reason && job.running === 0 && <WaitCard id={id} reason={reason} outlook={job} />}
      {!hasEnded && reason && job.running > 0 && <p className="notice plain">More tasks wait. {reason.message}</p>}
      <Outcomes job={job} />
      <TasksCard job={job} asked={asked} />
    </>
  );
}
