import { formatDuration } from '../duration';
import type { PublishedEvent } from '../events/envelopes';
import type { DataOf } from '../events/event';
import { formatBytes } from '../quantity';
import { describeQuota, teamOf } from '../team';
import { clipText, count } from '../text';
import { describeRequest, describeSize } from './sizes';

/** What an event says and why, without what it is about: `quarantined, score -21.50: 5 runs failed in a row.` */
export function describeEvent(event: PublishedEvent): string {
  const why = 'reason' in event.data ? event.data.reason.message : undefined;
  return [detailOf(event), why].filter(Boolean).join(': ');
}

/** `web-3f9a-1 on n2: …` */
export function eventStory(event: PublishedEvent): string {
  return [topicOf(event), describeEvent(event)].filter(Boolean).join(': ');
}

/** What the event is about. It goes by fields, not types, so that it serves for a newer cluster's events too. */
function topicOf({ data, subject }: PublishedEvent): string | undefined {
  const { runId, id, job, name, profile, workload, schedule, logId } = data as Record<string, string | undefined>;
  // A schedule's `job` is a document.
  const topic =
    runId ?? id ?? (typeof job === 'string' ? job : undefined) ?? name ?? profile ?? workload ?? schedule ?? logId;
  return topic !== undefined && subject !== undefined ? `${topic} on ${subject}` : (topic ?? subject);
}

function detailOf({ type, data }: PublishedEvent): string | undefined {
  switch (type) {
    case 'berth.node.telemetry': {
      const { gpus } = data.capacity;
      return `${describeSize(data.capacity)}${gpus?.length ? `, ${count(gpus.length, 'GPU')}` : ''}`;
    }
    case 'berth.run.started':
      return data.port === undefined ? undefined : `port ${data.port}`;
    case 'berth.run.resized':
    case 'berth.run.resize-applied':
      return describeSize(data.limits);
    case 'berth.run.memory-needed':
      return `held at its cap of ${formatBytes(data.capBytes)}`;
    case 'berth.run.signal-requested':
      return `${data.signal} to ${data.to}`;
    case 'berth.run.relabelled':
      return `as ${data.family}${data.branch === undefined ? '' : `, on ${data.branch}`}`;
    case 'berth.run.exec-requested':
      return `${data.program}${data.terminal ? ', with a terminal' : ''}`;
    case 'berth.run.restarted':
      return `by its node, ${count(data.restarts, 'time')} so far${data.message ? `: ${data.message}` : ''}`;
    case 'berth.run.finished':
      return describeOutcome(data);
    case 'berth.service.applied':
      return `${count(data.replicas, 'replica')} of ${describeRequest(data.template)}${data.everyNode ? ' on every node' : ''}`;
    case 'berth.volume.deleted':
      return data.id;
    case 'berth.job.submitted':
      return `${count(data.tasks, 'task')} of ${describeRequest(data.template)}`;
    case 'berth.job.requeued':
    case 'berth.job.tasks-cancelled':
      return data.indexes === undefined ? 'all tasks' : `tasks ${clipText(data.indexes, 200)}`;
    case 'berth.job.sized':
      return `${formatBytes(data.memoryBytes)}${data.advisory ? ' advised' : ''}, ${formatBytes(data.retryMemoryBytes)} after a kill`;
    case 'berth.profile.applied':
      return `${describeSize(data)}, sizing ${data.sizing.mode}`;
    case 'berth.profile.resized':
    case 'berth.profile.advised':
      return `${describeSize(data.from)} to ${describeSize(data.to)}`;
    case 'berth.schedule.applied':
      return `${data.cron} in ${data.timeZone}`;
    case 'berth.schedule.due':
      return `at ${data.at}`;
    case 'berth.schedule.fired':
      return `of schedule ${data.schedule}`;
    case 'berth.secret.set':
    case 'berth.secret.deleted':
      return `team ${teamOf(data)}`;
    case 'berth.team.applied':
      return `share ${data.share}${data.quota ? `, quota ${describeQuota(data.quota)}` : ''}`;
    case 'berth.webhook.applied':
      return `posts ${data.events.join(', ')}`;
    case 'berth.policy.applied':
    case 'berth.retention.applied':
      return JSON.stringify(data);
    case 'berth.reputation.changed':
      return `${data.status}, score ${data.score.toFixed(2)}`;
    case 'berth.time.skipped':
      return `${formatDuration(data.byMs)} ahead, to the database's clock`;
    case 'berth.node.silent':
      return `for ${formatDuration(data.silentMs)}`;
    case 'berth.node.ahead':
      return `has seen position ${data.seenPosition}, which the log lacked`;
    case 'berth.node.drain-requested':
      return `jobs may run on for ${formatDuration(data.deadlineMs)}`;
    case 'berth.node.overridden':
      return describeOverride(data);
    case 'berth.token.issued':
      return `${data.role} ${data.holder}${data.team ? ` of team ${data.team}` : ''}${data.user ? `, as Unix user ${data.user}` : ''}${data.expiresAt ? `, until ${data.expiresAt}` : ''}`;
    case 'berth.token.revoked':
      return `${data.role} ${data.holder}`;
    default:
      return undefined;
  }
}

function describeOutcome({ result, exitCode, message }: DataOf<'berth.run.finished'>): string {
  if (message) return `${result}: ${message}`;
  return exitCode ? `${result} with exit code ${exitCode}` : result;
}

function describeOverride({ override, forMs }: DataOf<'berth.node.overridden'>): string {
  return forMs === undefined ? override : `${override} for ${formatDuration(forMs)}`;
}
