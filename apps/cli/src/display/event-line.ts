import { count, formatBytes, formatDuration, type DataOf, type PublishedEvent } from '@berth/contracts';
import { describeRequest, describeSize } from './sizes';

const POSITION_WIDTH = 6;
const TYPE_WIDTH = 20;

/** `    17  2026-01-31T12:00:00Z  run.assigned          web-3f9a-1 on n2: …` */
export function eventLine(event: PublishedEvent): string {
  const { position, time, type, actor, data } = event;
  const why = 'reason' in data ? data.reason.message : undefined;
  const story = [topicOf(event), detailOf(event), why].filter(Boolean).join(': ');
  return [
    position.padStart(POSITION_WIDTH),
    time.replace(/\.\d+Z$/, 'Z'),
    type.replace(/^berth\./, '').padEnd(TYPE_WIDTH),
    actor === undefined ? story : `${story} (by ${actor})`,
  ].join('  ');
}

/** What the event is about. It goes by fields, not types, so that it serves for a newer cluster's events too. */
function topicOf({ data, subject }: PublishedEvent): string | undefined {
  const { runId, id, job, name, profile, workload, logId } = data as Record<string, string | undefined>;
  const topic = runId ?? id ?? job ?? name ?? profile ?? workload ?? logId;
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
    case 'berth.run.finished':
      return describeOutcome(data);
    case 'berth.service.applied':
      return `${count(data.replicas, 'replica')} of ${describeRequest(data.template)}`;
    case 'berth.job.submitted':
      return `${count(data.tasks, 'task')} of ${describeRequest(data.template)}`;
    case 'berth.job.sized':
      return `${formatBytes(data.memoryBytes)}${data.advisory ? ' advised' : ''}, ${formatBytes(data.retryMemoryBytes)} after a kill`;
    case 'berth.profile.applied':
      return `${describeSize(data)}, sizing ${data.sizing.mode}`;
    case 'berth.profile.resized':
    case 'berth.profile.advised':
      return `${describeSize(data.from)} to ${describeSize(data.to)}`;
    case 'berth.policy.applied':
      return JSON.stringify(data);
    case 'berth.reputation.changed':
      return `${data.status}, score ${data.score.toFixed(2)}`;
    case 'berth.node.silent':
      return `for ${formatDuration(data.silentMs)}`;
    case 'berth.node.drain-requested':
      return `jobs may run on for ${formatDuration(data.deadlineMs)}`;
    case 'berth.node.overridden':
      return describeOverride(data);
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
