import { InputError, plainWording, type Place } from '@berth/contracts';
import * as z from 'zod';

/** A YAML or JSON document, not yet checked. */
export interface Written {
  value: unknown;
  placeOf(path: readonly (string | number)[]): Place;
}

/**
 * The keys of a mapping that matter here. Others pass, unless one differs from these only in letter case: taking
 * `Replicas: 9` for one replica would be a silent mistake. A key with no value is absent, as it is to Kubernetes.
 */
export function fields<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape, z.core.$loose>>> {
  const spellings = new Map(Object.keys(shape).map((key) => [key.toLowerCase(), key]));
  return z.preprocess((value, context) => {
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
    for (const key of Object.keys(value)) {
      const proper = spellings.get(key.trim().toLowerCase()) ?? key;
      if (proper !== key) context.addIssue({ code: 'custom', path: [key], message: `must be spelled "${proper}"` });
    }
    return Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null));
  }, z.looseObject(shape));
}

export function read<T>(schema: z.ZodType<T>, written: Written): T {
  const parsed = schema.safeParse(written.value, { error: plainWording });
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.slice(0, 5).map(({ path, message }) => ({
    where: written.placeOf(path.filter((key) => typeof key !== 'symbol')),
    problem: message,
  }));
  throw new InputError(...problems);
}
