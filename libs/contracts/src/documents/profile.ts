import * as z from 'zod';
import type { ProfileSpec } from '../events/specs';
import { GiB } from '../quantity';
import { choice, cpu, mapping, memory, name } from './values';

const cap = memory.refine((bytes) => bytes > 0, 'must be more than 0');

const sizing = mapping({
  mode: choice(['off', 'advise', 'auto']).default('advise'),
  policy: choice(['steady', 'tight']).default('steady'),
  minMemory: cap.optional(),
  maxMemory: cap.optional(),
  maxSlots: z.int().min(1).optional(),
}).refine(({ minMemory = 0, maxMemory = Infinity }) => minMemory <= maxMemory, {
  path: ['minMemory'],
  error: 'must not be above maxMemory',
});

export const profileDocument = mapping({
  kind: z.string(),
  name,
  memory: cap.default(GiB),
  cpu: cpu.default(1000),
  slots: z.int().min(1).optional(),
  sizing: sizing.prefault({}),
}).transform(({ name, memory, cpu, slots, sizing: { minMemory, maxMemory, ...sizing } }): ProfileSpec => ({
  name,
  memoryBytes: memory,
  cpuMillis: cpu,
  slots,
  sizing: { ...sizing, minMemoryBytes: minMemory, maxMemoryBytes: maxMemory },
}));
