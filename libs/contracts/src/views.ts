import * as z from 'zod';
import { gpuShare } from './events/placement';
import { capacity, feature, outcome, runResult } from './events/reports';
import { trustStatus } from './events/reputation';
import { serviceSettings } from './events/service-settings';
import { sizingSchemas } from './events/sizing';
import { jobSpec, profileSize, profileSpec, runTemplate, scheduleSpec, teamSpec } from './events/specs';
import { amount, labels, reason, resources, runtime, time } from './fields';
import { metered, type DependentView, type ReservationView, type StretchView } from './queue-views';
import type { SecretView } from './secrets';
import { statuses } from './statuses';

/* The items of the API's lists. Only their types are exported from the package, so no process builds these to start. */

const family = z.string().optional().describe('What Berth learns under. Absent in an item of an earlier release.');

const ownership = {
  team: z.string().optional().describe('Absent in an item of an earlier release, which belongs to `default`.'),
  owner: z.string().optional().describe('The name of the token that applied it.'),
};

const reputationEntry = z.object({
  at: time,
  result: z.enum([...runResult.exclude(['cancelled']).options, 'neverStarted', 'outage']),
  runId: z.string().optional().describe('Absent for an outage, as is `workload`.'),
  workload: z.string().optional(),
  blame: z.number().optional().describe('How far it counts against the node, from 0 to 1. Absent for a success.'),
  reason: reason.optional().describe('Why it has that blame.'),
  relativeDuration: z.number().optional().describe("A success's duration over that of the workload on other nodes."),
  thermalSpike: z.boolean().optional(),
});
export type ReputationEntry = z.infer<typeof reputationEntry>;

export const reputationView = z.object({
  id: z.string(),
  status: trustStatus,
  score: z.number(),
  parts: z
    .object({
      success: z.number(),
      failure: z.number(),
      thermalSpike: z.number(),
      slowness: z.number(),
      outages: z.number(),
    })
    .describe('The points that add up to the score.'),
  samples: amount.describe('How many runs have counted.'),
  lastSeen: time,
  reason: reason
    .optional()
    .describe(
      'Why it has its status, unless it has always been trusted; or why it is not quarantined, though it deserves it.',
    ),
  coolOffEndsAt: time.optional().describe('When its quarantine turns into probation.'),
  lastOutageAt: time.optional().describe('The latest outage that counts against it, while outages cost it points.'),
  history: z
    .array(reputationEntry)
    .describe('Its latest runs and outages, newest first, and then the earlier outages that still cost it points.'),
});
export type ReputationView = z.infer<typeof reputationView>;

export const nodeView = z.object({
  id: z.string(),
  status: z
    .enum(statuses.nodes)
    .describe(
      '`ahead`: it has seen events that the log lacks, and takes no work until `berth log reidentify`. ' +
        '`returning`: it was lost, and takes no work until its stray runs have stopped. `observing`: it has no runtime. ' +
        '`unfit`: its agent says that it can take no new work for now.',
    ),
  cordoned: z.literal(true).optional().describe('It is cordoned or drained, whichever status it shows.'),
  drain: z
    .object({ deadline: time.describe('Tasks may finish until then.'), done: z.boolean() })
    .optional()
    .describe('From a request to drain it until it is uncordoned, whichever status it shows.'),
  silentSince: time.optional().describe('While it is silent: when it was last heard.'),
  lostRuns: amount.optional().describe('While it is lost: how many runs Berth gave up with it.'),
  hostname: z.string().optional(),
  address: z.string().optional().describe('Where others reach its runs, if its agent says so.'),
  labels,
  runtimes: z.array(runtime),
  features: z.array(feature).optional(),
  capacity,
  booked: resources.extend({ gpus: z.array(gpuShare) }),
  usage: resources.optional().describe('As it last reported. Absent while it is silent, as is `temperatureC`.'),
  temperatureC: z.number().optional(),
  runs: amount.describe('How many runs are booked on it.'),
  overrides: z.array(
    z.object({ override: z.enum(['force', 'avoid']), workload: z.string().optional(), until: time.optional() }),
  ),
  blockedBy: z.array(z.string()).optional().describe('While it drains: the first of the runs that are still on it.'),
  reason: reason.optional().describe('Why it is ahead of the log or unfit, or why a service holds up its drain.'),
  /** The API adds this from the reputation service's own read model. */
  reputation: reputationView.optional(),
});
export type NodeView = z.infer<typeof nodeView>;

const revisionView = z.object({
  revision: amount,
  appliedAt: time.optional().describe('When it last became the present revision.'),
  owner: ownership.owner,
  restart: z.literal(true).optional().describe('It was made by a restart, and has the template of the one before.'),
  running: amount,
  worked: z.boolean().describe('Its roll got as far as all running replicas being of it.'),
  template: runTemplate,
});
export type RevisionView = z.infer<typeof revisionView>;

export const revisionList = z.object({ items: z.array(revisionView).describe('The present one is last.') });
export type RevisionList = z.infer<typeof revisionList>;

export const serviceView = z.object({
  id: z.string(),
  ...ownership,
  family,
  status: z
    .enum(statuses.services)
    .describe('`halted`: its roll stopped, and `reason` says why. `waiting`: some replica fits nowhere.'),
  replicas: amount,
  running: amount,
  revision: amount,
  priority: z.int(),
  template: runTemplate,
  reason: reason.optional(),
  waitReason: reason.optional().describe('While its roll is halted and a replica waits as well: why that waits.'),
  ...serviceSettings,

  revisions: z
    .array(revisionView.partial({ template: true }))
    .optional()
    .describe(
      'The latest, with the present one last and without its template. ' +
        'This and all that follows is absent in an item of an earlier release.',
    ),
  upToDate: amount.optional().describe('How many running replicas are of the present revision.'),
  stopping: amount.optional().describe('How many of its runs have been told to stop, and have not ended.'),
  provenAt: time.optional().describe('When its youngest running replica counts as proven.'),
  restarts: amount.optional().describe('How often a replica has ended unasked, since the present revision began.'),
  lastExit: z.object({ at: time, runId: z.string(), message: z.string() }).optional(),
});
export type ServiceView = z.infer<typeof serviceView>;

const indexes = z.string().optional();

const taskIndexes = z.object({
  unstarted: indexes.describe('They wait for their first run.'),
  retrying: indexes.describe('They wait for another run.'),
  failed: indexes.describe('Absent in a gang, and if they make over 10,000 ranges.'),
  cancelled: z
    .array(
      z.object({ indexes: z.string(), started: z.boolean().describe('They had a run.'), by: z.string().optional() }),
    )
    .optional(),
});
export type TaskIndexes = z.infer<typeof taskIndexes>;

const taskDurations = z.object({
  shortestMs: amount,
  meanMs: amount,
  longestMs: amount,
  longestIndex: amount.describe('The task that took longest.'),
  histogram: z.array(z.object({ fromMs: amount, tasks: amount })).describe('Each bar reaches up to the next.'),
});

const failureCause = z.object({
  cause: z.string().describe('Such as `exit code 3`, `timed out` or `out of memory`.'),
  tasks: amount,
  first: z.array(amount).describe('The indexes of the first ten that failed so.'),
  message: z.string().describe('How the first of them ended.'),
});

export const volumeView = z.object({
  id: z.string(),
  status: z.enum(statuses.volumes).describe('`used`: a run has it. `kept`: none has, and it waits for its replica.'),
  workload: z.string().describe('The service, which may have been deleted.'),
  index: amount,
  team: z.string(),
  node: z.string(),
  runId: z.string().optional().describe('The run that has it.'),
  createdAt: time,
});
export type VolumeView = z.infer<typeof volumeView>;

export const jobView = z.object({
  id: z.string().describe("The submission's id."),
  number: amount
    .optional()
    .describe('Unique in the log: the position of its submission. Absent in an item of an earlier release.'),
  name: z.string(),
  ...ownership,
  family,
  status: z.enum(statuses.jobs),
  tasks: amount,
  running: amount,
  succeeded: amount,
  failed: amount,
  cancelled: amount.optional().describe('How many of its tasks were cancelled, if any.'),
  taskIndexes: taskIndexes
    .optional()
    .describe('The tasks that neither run nor have succeeded, as in `1-3,7`. Absent in an item of an earlier release.'),
  durations: taskDurations.optional().describe('Of the tasks that succeeded. Absent for one task, and for a gang.'),
  causes: z
    .array(failureCause)
    .optional()
    .describe('Why tasks failed, the commonest first. Those past the twelfth are one. Absent as `durations` is.'),
  held: z.literal(true).optional().describe('No more of its tasks start until it is released.'),
  cancelledBy: z.string().optional().describe('The name of the token that cancelled it, or the last of its tasks.'),
  asked: z
    .object({
      ...runTemplate.omit({ launch: true }).shape,
      ...runTemplate.shape.launch.pick({ timeoutMs: true, workdir: true, output: true }).shape,
      ...jobSpec.pick({ retries: true, maxRunning: true, gang: true, preemptible: true, redundancy: true }).shape,
    })
    .optional()
    .describe('What its document asked for. Absent in an item of an earlier release.'),
  priority: z.int(),
  profile: z.string().optional(),
  copies: z
    .object({ started: amount, won: amount, runTimeMs: z.number() })
    .optional()
    .describe('With redundancy: its extra runs, those whose success counted, and how long those that ended held room.'),
  ...jobSpec.pick({ indexes: true, after: true, serial: true, annotations: true, schedule: true, retryOf: true }).shape,
  attachments: z.array(z.string()).optional().describe('The ids of those that are kept for as long as it is listed.'),
  submittedAt: time,
  startAt: time.optional().describe('No task starts before this time.'),
  startedAt: time.optional().describe('When its first run started.'),
  expectedStartAt: time.optional().describe('While it waits for room: a median, not a promise.'),
  ahead: amount.optional().describe('While it waits for room: how many workloads are ahead of it for the same nodes.'),
  finishedAt: time.optional(),
  reason: reason.optional().describe('Why it waits, or how it ended.'),
});
export type JobView = z.infer<typeof jobView>;

export const runView = z.object({
  id: z.string(),
  status: z.enum(statuses.runs),
  node: z.string(),
  workload: z.string(),
  ...ownership,
  family,
  profile: z.string().optional(),
  port: z.int().optional(),
  startedAt: time.optional(),
  finishedAt: time.optional(),
  ...outcome.pick({
    exitCode: true,
    signal: true,
    droppedFiles: true,
    outputFiles: true,
    message: true,
    memoryPeakBytes: true,
    memoryPeakUncertain: true,
    oom: true,
    cpu: true,
    limits: true,
  }).shape,

  job: z.string().optional().describe('This and all that follows is absent for a run that Berth did not assign.'),
  index: amount.optional(),
  attempt: amount.optional(),
  restarts: amount.optional().describe('How often its node started its process again, while no leader answered.'),
  extra: z.boolean().optional().describe('A spare run of a job with redundancy, which gives way to other work.'),
  revision: amount.optional(),
  gpus: z.array(gpuShare).optional(),
  grewFromBytes: amount.optional().describe('The memory that it had before it first grew.'),
  assignedAt: time.optional(),
  position: amount.optional().describe('The position of its assign, which holds the reason for the choice of node.'),
  reason: reason.optional().describe('Why placement stopped it or gave it up.'),
});
export type RunView = z.infer<typeof runView>;

export const profileView = z.object({
  id: z.string(),
  team: ownership.team,
  status: z.enum(statuses.profiles).describe('The sizing mode.'),
  ...profileSize.shape,
  sizing: profileSpec.shape.sizing,
  advice: profileSize
    .extend({
      reason,
      freesBytes: z.int().describe('The memory that each run would no longer book. Negative for a raise.'),
    })
    .optional()
    .describe('The size that sizing would set, while that advice stands.'),
  sized: z
    .object({
      submissions: amount,
      smallestBytes: amount,
      largestBytes: amount,
      freesBytes: z.number().describe('How much less than the cap they come to, on average.'),
      latest: sizingSchemas['berth.job.sized'].pick({ job: true, workload: true, memoryBytes: true, reason: true }),
    })
    .optional()
    .describe('Under `tight`: the sizes of the latest submissions, which in mode `advise` are only advice.'),
  applied: profileSize.describe('The size in the document that was last applied.'),
  lastChange: z
    .object({ at: time, from: profileSize, to: profileSize, revert: z.boolean(), reason })
    .optional()
    .describe('The latest automatic change.'),
});
export type ProfileView = z.infer<typeof profileView>;

export const adviceView = z.object({
  id: z.string().describe('The family. Outside the default team, the team and a slash come first.'),
  status: z
    .enum(statuses.advice)
    .describe('`uncapped`: it asks for no memory, and nothing limits it. `automatic`: Berth sizes its runs already.'),
  kind: z.enum(['job', 'service', 'reported']).describe('`reported`: another scheduler starts its runs.'),
  team: z.string(),
  profile: z.string().optional(),
  askedBytes: amount.describe("The memory in its latest document or report, or its profile's cap. 0 is no cap."),
  advisedBytes: amount.describe('A cap that leaves room above every recent peak.'),
  freesBytes: z.int().describe('The memory that each run would no longer book. Negative for a raise.'),
  peakBytes: amount.describe('The highest recent peak.'),
  runs: amount.describe('The recent successes that were measured. A replica counts once a day.'),
  kills: amount.describe('The recent runs that ran out of memory.'),
  runHours: z.number().optional().describe('How long its recent runs held their room, together.'),
  freedGiBHours: z.number().optional().describe('How much less than was asked Berth booked for them, times how long.'),
});
export type AdviceView = z.infer<typeof adviceView>;

export const scheduleView = z.object({
  id: z.string(),
  ...ownership,
  status: z.enum(statuses.schedules).describe('`skipping`: its latest firing was skipped.'),
  ...scheduleSpec.pick({ cron: true, timeZone: true, overlap: true }).shape,
  template: runTemplate,
  nextAt: time.optional(),
  last: z.object({ at: time, job: z.string().optional(), reason }).optional().describe('Its latest firing.'),
});
export type ScheduleView = z.infer<typeof scheduleView>;

export const teamView = z.object({
  id: z.string(),
  status: z.enum(statuses.teams),
  ...teamSpec.omit({ name: true }).shape,
  booked: resources.extend({ gpuMillis: amount }).describe('What its runs hold, which is what its quota limits.'),
  holds: z.number().describe("That as a fraction of the fleet's CPUs, memory or GPUs, whichever is largest."),
  usedLately: z.number().describe('The same for what it held lately, on average.'),
  standing: z.number().describe('How much it has had for its share, counting both. The lowest goes first.'),
  waiting: amount.describe('How many of its jobs and services wait.'),
  metered: metered.optional(),
});
export type TeamView = z.infer<typeof teamView>;

/** Each read model's name, and the kind of item that it holds. */
export interface Views {
  nodes: NodeView;
  services: ServiceView;
  jobs: JobView;
  runs: RunView;
  teams: TeamView;
  schedules: ScheduleView;
  volumes: VolumeView;
  reputations: ReputationView;
  profiles: ProfileView;
  advice: AdviceView;
  secrets: SecretView;
  reservations: ReservationView;
  stretches: StretchView;
  dependents: DependentView;
}
