import {
  defaultPolicy,
  documentKey,
  formatBytes,
  formatDuration,
  InputError,
  retentionPolicy,
  type PolicyInForce,
} from '@berth/contracts';
import { connect } from '../connect';
import { table } from '../display/table';
import { print } from '../display/terminal';
import { refuseFlags } from '../flags/check';
import type { GetOptions } from './get';

/** A value as a document would write it. */
function describe(key: string, value: unknown): string {
  if (typeof value === 'number' && key.endsWith('Ms')) return formatDuration(value);
  if (typeof value === 'number' && key.endsWith('Bytes')) return formatBytes(value);
  if (typeof value === 'string') return value;
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return JSON.stringify(value);
  if ('percent' in value) return `${String(value.percent)}%`;
  return 'memoryBytes' in value ? describe('memoryBytes', value.memoryBytes) : '(see --json)';
}

function settingsOf(policy: PolicyInForce): Map<string, string> {
  const settings = Object.entries(policy).flatMap(([section, values]) =>
    Object.entries<unknown>({ ...values })
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => [`${section}.${documentKey(key)}`, describe(key, value)] as const),
  );
  return new Map(settings);
}

export async function getPolicy(id: string | undefined, { json, ...filters }: GetOptions): Promise<void> {
  refuseFlags(filters);
  if (id !== undefined) throw new InputError({ problem: 'There is one policy, and it has no name.' });
  const policy = await connect().call('policy', {});
  if (json) return print([JSON.stringify(policy)]);
  const defaults = settingsOf({ ...defaultPolicy, retention: retentionPolicy.defaults });
  await print(
    table<[string, string]>(
      {
        SETTING: ([key]) => key,
        VALUE: ([, value]) => value,
        DEFAULT: ([key, value]) => (defaults.get(key) === value ? undefined : defaults.get(key)),
      },
      [...settingsOf(policy)],
    ),
  );
}
