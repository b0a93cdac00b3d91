import { count, formatDuration, type Reason, type ReasonOf } from '@berth/contracts';
import { dueKeys, type View } from '@berth/decider';
import type { Cluster, Review } from '@berth/redundancy';
import type { Start } from '../../../cycle/ask';
import { Placer } from '../../../cycle/placer';
import type { Plan } from '../../../cycle/plan';
import { firstRequest } from '../../../cycle/requests';
import type { Turns } from '../../../cycle/turn';
import { closedGate } from '../../../queue/gates';
import { runsOf, type Run } from '../../../runs/run';
import type { Candidate } from '../../../search/candidate';
import type { Refusal } from '../../../search/refusal';
import type { Request } from '../../../search/request';
import { percent } from '../../../wording';
import { aboutWorkload } from '../../workload';
import { specOf } from '../demand';
import { jobOf, type Job } from '../job';
import { progressOf, type LiveAttempt, type Progress } from './progress';
import { clusterFor, isQuotaWanted, isWanted, waitingRequests } from './room';

/** Asks the redundancy policy about each job whose review is due. It goes after all other work has had its turn. */
export function decideReviews(plan: Plan, turns: Turns): void {
  let waiting: Request[] | undefined;
  for (const id of dueKeys(plan.state.agendas.reviews, plan.nowMs)) {
    if (plan.full) return;
    const job = jobOf(plan.state, id);
    const progress = job && progressOf(plan.state, job);
    // What this pass has done to a postponed job sets its review again.
    if (!progress || plan.isPostponed(job.key)) continue;
    waiting ??= waitingRequests(plan, turns);
    new JobReview(plan, job, progress, waiting, isQuotaWanted(plan, job.team, turns)).decide();
  }
}

/** What the policy wants now. Extras at the start are for tasks that are all still to come, or have no other chance. */
function choiceOf(job: View<Job>, { policy, job: view }: Progress, cluster: Cluster): Review<LiveAttempt> {
  const later = policy.later?.review(view, cluster) ?? { copy: [], restart: [] };
  const isStart = !job.copies?.reviews && (job.succeeded === 0 || !policy.later);
  if (!isStart || cluster.room === 0) return later;
  const extras = Math.min(cluster.room, policy.extrasAtStart({ ...view, results: view.missing }, cluster));
  const copy = Array.from({ length: extras }).flatMap((_, at) => view.running[at % view.running.length] ?? []);
  return extras > 0 ? { copy, restart: [] } : later;
}

class JobReview {
  /** For each task, the nodes that it has a run on. A coded job's runs all stand in for one another, under one key. */
  private readonly hosts = new Map<number, Set<string>>();
  private readonly attempts = new Map<number, number>();
  private started = 0;

  constructor(
    private readonly plan: Plan,
    private readonly job: View<Job>,
    private readonly progress: Progress,
    private readonly waiting: readonly Request[],
    private readonly quotaIsWanted: boolean,
  ) {
    for (const run of runsOf(plan.state, job.runs)) this.hostsOf(run).add(run.node);
  }

  decide(): void {
    const { plan, job, progress } = this;
    const placer = new Placer(plan);
    const spec = specOf(plan.state, job);
    const request = firstRequest(plan, spec);
    if (!request) return;
    const tasks = [...this.hosts.values()];
    const cluster = clusterFor(plan, request, spec.profile, (node) =>
      this.refuseForAll(node) ? 0 : tasks.filter((nodes) => !nodes.has(node.id)).length,
    );

    const { copy, restart } = choiceOf(job, progress, cluster);
    for (const { run } of restart) plan.stop(run, this.reasonFor('relaunched', 'starts it again', run, cluster));
    for (const { run } of cluster.room > 0 ? copy : []) {
      if (plan.full) break;
      const start = this.startFor(run, cluster);
      const ask = { spec, starts: [start] };
      if (closedGate(ask, plan) ?? placer.place(ask)) continue;
      this.started += 1;
      this.attempts.set(start.index, start.attempt);
      for (const node of placer.chosen.slice(-1)) this.hostsOf(run).add(node);
    }
    plan.add({
      type: 'berth.job.reviewed',
      data: { ...aboutWorkload(job), job: job.id, reason: this.summary(cluster) },
    });
  }

  private hostsOf({ index }: View<Run>): Set<string> {
    const key = this.job.spec.redundancy === 'coded' ? 0 : index;
    const nodes = this.hosts.get(key) ?? new Set();
    this.hosts.set(key, nodes);
    return nodes;
  }

  /** A trial on probation must be a run that is left to finish. */
  private refuseForAll(node: Candidate): Refusal | undefined {
    if (node.probation !== 'no') return { code: 'unproven' };
    return this.quotaIsWanted || isWanted(node, this.waiting) ? { code: 'wantedByOthers' } : undefined;
  }

  private startFor(run: View<Run>, cluster: Cluster): Start {
    const { job, plan } = this;
    const task = job.tasks.get(run.index);
    const isCoded = job.spec.redundancy === 'coded';
    const index = isCoded ? job.nextIndex + this.started : run.index;
    const hosts = new Set(this.hostsOf(run));
    return {
      index,
      attempt: isCoded ? 1 : (this.attempts.get(index) ?? task?.attempts ?? run.attempt) + 1,
      queuedAtMs: plan.nowMs,
      title: isCoded ? `Extra task ${index}` : 'The copy',
      failedOn: task?.failedOn,
      killedAtBytes: task?.killedAtBytes,
      extra: {
        forRun: run.id,
        why: this.reasonFor('extraRun', isCoded ? 'adds a task' : 'copies it', run, cluster),
        refuse: (node) => (hosts.has(node.id) ? { code: 'holdsSibling' } : this.refuseForAll(node)),
      },
    };
  }

  private reasonFor<Code extends string>(
    code: Code,
    action: string,
    run: View<Run>,
    { occupancy }: Cluster,
  ): Reason & { code: Code } {
    const { name: policy, job, typicalMs } = this.progress;
    const ageMs = this.plan.nowMs - run.assignedAtMs;
    const yardstick =
      typicalMs === undefined ? 'no typical time is known yet' : `${formatDuration(Math.round(typicalMs))} is typical`;
    const message =
      `Task ${run.index} has run for ${formatDuration(ageMs)} on ${run.node}, and ${yardstick}. ` +
      `With ${count(job.missing, 'result')} missing and ${percent(occupancy)} of the room booked, ${policy} ${action}.`;
    return {
      code,
      message,
      policy,
      ageMs,
      typicalMs: typicalMs && Math.round(typicalMs),
      missing: job.missing,
      occupancy,
    };
  }

  private summary({ occupancy, room }: Cluster): ReasonOf<'berth.job.reviewed'> {
    const { started, progress } = this;
    const figures = { policy: progress.name, started, missing: progress.job.missing, occupancy };
    if (room === 0)
      return { code: 'noSpareRoom', message: 'No other node has spare room for an extra run.', ...figures };
    const message = `With ${percent(occupancy)} of the room booked, ${progress.name} starts ${count(started, 'extra run')}.`;
    return { code: started > 0 ? 'extrasStarted' : 'noExtras', message, ...figures };
  }
}
