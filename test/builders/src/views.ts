import { beginFold, foldEvent, type Decider, type Projection } from '@berth/decider';

/** The items of the read models after these events, by key, as a service would store them. */
export function project<State>(decider: Decider<State>, projection: Projection<State>, history) {
  const folded = beginFold(decider);
  const touched = new Map();
  for (const event of history) {
    foldEvent(decider, folded, event);
    for (const { key, view } of projection(folded.state, event)) touched.set(key, view);
  }
  return Object.fromEntries([...touched].map(([key, view]) => [key, view()]).filter(([, item]) => item));
}
