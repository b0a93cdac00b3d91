import type { ReactNode } from 'react';
import { Link, Navigate } from 'react-router';
import { useOwnTeam } from '../../api/caller';
import { ALL_RUNS, useWorkload, type Workload } from '../../api/workload';
import { Card, Empty } from '../../parts/card';
import { useChoices } from '../../parts/choices';
import { Heading } from '../../parts/heading';
import { addresses, useAddressedName } from '../../parts/links';
import { Loaded } from '../../parts/loaded';
import { localTime } from '../../parts/time';
import { JobActions } from '../job/job-actions';
import { JobBody } from '../job/job-body';
import { ServiceActions } from '../service/service-actions';
import { ServiceBody } from '../service/service-body';
import { RunCard } from './run-card';
import { useShownRun } from './shown-run';
import { Timeline, TimelineKey } from './timeline';

const UNCHOSEN = { run: undefined, node: undefined, task: undefined, page: undefined, show: undefined };

/** All that goes by one name: one submission of a job, a service, or else just runs. */
export function WorkloadPage(): ReactNode {
  const name = useAddressedName();
  const [choices, choose] = useChoices();
  const reading = useWorkload(name, { job: choices.job, run: choices.run, node: choices.node });
  const { service, jobs = [], job, run } = reading.value ?? {};
  const submissions = job && !jobs.some(({ id }) => id === job.id) ? [...jobs, job] : jobs;
  if (job && job.name !== name && !reading.outdated)
    return <Navigate to={addresses.workload(job.name, { ...choices, job: job.id })} replace />;
  if (run && run.workload !== name && !reading.outdated)
    return <Navigate to={addresses.workload(run.workload, { run: run.id, node: run.node })} replace />;

  return (
    <>
      <Heading kind={job ? 'Job' : service ? 'Service' : 'Workload'} title={name} status={(job ?? service)?.status}>
        {submissions.length > 0 && (
          <select
            aria-label="Submission"
            value={job?.id ?? ALL_RUNS}
            onChange={({ target }) => choose({ ...UNCHOSEN, job: target.value })}
          >
            <option value={ALL_RUNS}>{service ? 'The service' : 'All runs'}</option>
            {submissions.map(({ id, submittedAt }) => (
              <option key={id} value={id}>
                {id} · {localTime(submittedAt)}
              </option>
            ))}
          </select>
        )}
        <Link className="button" to={addresses.events({ workload: name })}>
          Events
        </Link>
        {job ? <JobActions key={job.id} job={job} /> : service && <ServiceActions service={service} />}
      </Heading>
      <Loaded reading={reading} ifMissing={<Link to={addresses.workload(name)}>See what else has this name</Link>}>
        {(workload) => <Body name={name} workload={workload} />}
      </Loaded>
    </>
  );
}

function Body({ name, workload }: { name: string; workload: Workload }): ReactNode {
  const { service, job, run, unknownRun } = workload;
  return (
    <>
      {unknownRun !== undefined && (
        <p role="alert" className="notice warn">
          {name} has no run “{unknownRun}”. A run is listed for up to a week after its end.
        </p>
      )}
      {job ? (
        <JobBody key={job.id} job={job} asked={run} />
      ) : service ? (
        <ServiceBody service={service} asked={run} />
      ) : (
        <Runs name={name} workload={workload} />
      )}
    </>
  );
}

function Runs({ name, workload }: { name: string; workload: Workload }): ReactNode {
  const { jobs, runs, hasMoreRuns, unknownRun } = workload;
  const scope = useOwnTeam() === undefined ? '' : ' for your team';
  const kept = useShownRun(runs, runs[0]);
  const run = unknownRun === undefined ? (workload.run ?? kept) : undefined;
  if (runs.length === 0 && !run) {
    return (
      <Card>
        <Empty
          title={jobs.length > 0 ? 'No run has been assigned' : `Nothing of this name has run${scope} in the last week`}
        >
          See <Link to="/ui/workloads">the workloads</Link> that have, or{' '}
          <Link to={addresses.events({ workload: name })}>its events</Link> for what is older.
        </Empty>
      </Card>
    );
  }
  return (
    <>
      <Card title={hasMoreRuns ? `The latest ${runs.length} runs` : 'Runs'} aside={<TimelineKey />}>
        <Timeline runs={runs.length === 0 && run ? [run] : runs} chosen={run} scope={ALL_RUNS} />
      </Card>
      {run && <RunCard run={run} />}
    </>
  );
}
