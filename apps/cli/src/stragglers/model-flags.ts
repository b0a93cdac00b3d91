import { InputError, written } from '@berth/contracts';
import { MAX_SEED, model, PAPER_MODEL, type Model } from '@berth/simulator';
import * as z from 'zod';
import { checkFlags } from '../flags/check';
import { numberFlag } from '../flags/number';

export const seedFlag = numberFlag(z.int().min(0).max(MAX_SEED)).optional();
export const loadFlag = numberFlag(model.shape.load);

const modelFlags = z.object({
  mode: written.choice(['coded', 'replicated']).optional(),
  law: written.choice(['pareto', 'dolly']).optional(),
  slowdownTail: numberFlag(model.shape.slowdownTail).optional(),
  workers: numberFlag(model.shape.workers).optional(),
  slots: numberFlag(model.shape.slots).optional(),
  maxTasks: numberFlag(model.shape.maxTasks).optional(),
  minLifetime: numberFlag(model.shape.minLifetime).optional(),
  lifetimeTail: numberFlag(model.shape.lifetimeTail).optional(),
});

/** The paper's model, but for what the flags say. */
export function modelOf(flags: object): Model {
  const given = checkFlags(modelFlags, flags);
  if (given.law === 'dolly' && given.slowdownTail !== undefined) {
    throw new InputError({ where: { key: '--slowdown-tail' }, problem: 'applies only with --law pareto' });
  }
  const maxTasks = Math.min(PAPER_MODEL.maxTasks, given.workers ?? Infinity);
  return checkFlags(model, { ...PAPER_MODEL, maxTasks, ...given });
}
