import { count, formatBytes, formatMillis, type ProfileSize, type RunTemplate } from '@berth/contracts';

/** `2 CPU, 4Gi`, and `, 3 slots` where there is a limit. */
export function describeSize({ cpuMillis, memoryBytes, slots }: ProfileSize): string {
  const size = `${formatMillis(cpuMillis)} CPU, ${formatBytes(memoryBytes)}`;
  return slots === undefined ? size : `${size}, ${count(slots, 'slot')}`;
}

/** What each run of a workload asks for. */
export function describeRequest({ size, gpu }: RunTemplate): string {
  const request = 'profile' in size ? `profile ${size.profile}` : describeSize(size);
  return gpu ? `${request}, ${(gpu.count * gpu.millis) / 1000} GPU` : request;
}
