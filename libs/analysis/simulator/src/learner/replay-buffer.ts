import type { Random } from '@berth/random';

/** One job's decision. The next state is that of the next job. */
export interface Transition {
  state: readonly number[];
  action: number;
  reward: number;
  next: readonly number[];
}

/** The latest transitions. Sampling them breaks up the likeness of jobs that ran side by side. */
export class ReplayBuffer {
  private readonly transitions: Transition[] = [];
  private added = 0;

  constructor(private readonly capacity: number) {}

  add(transition: Transition): void {
    this.transitions[this.added++ % this.capacity] = transition;
  }

  *sample(size: number, random: Random): Generator<Transition> {
    for (let drawn = 0; drawn < size; drawn++) {
      const transition = this.transitions[random.below(this.transitions.length)];
      if (transition) yield transition;
    }
  }
}
