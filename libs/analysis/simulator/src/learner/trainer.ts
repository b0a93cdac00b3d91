import { InputError, layerSizes } from '@berth/contracts';
import type { Random } from '@berth/random';
import { describeState, Perceptron, standardise, type Cluster, type Job } from '@berth/redundancy';
import { randomStream, reservedSeed } from '../seeds';
import { Simulation } from '../simulation';
import { adamStep } from './adam';
import { WARM_UP_JOBS, type Checkpoint } from './checkpoint';
import { explore, situationOf } from './exploration';
import { Gradient } from './gradient';
import { ReplayBuffer, type Transition } from './replay-buffer';

const EPISODE_JOBS = 1000;
const BUFFER_TRANSITIONS = 100_000;
/** The target network is refreshed after this many updates, which is once an episode. */
const UPDATES = 20;
const BATCH = 128;
/** Work never ends, so undiscounted values would drift for ever. This looks about 100 jobs ahead. */
const DISCOUNT = 0.99;
/** Adam's rate falls from this as one over the episodes, so that the network settles and can still be resumed. */
const FIRST_RATE = 0.01;
const RATE_HALVED_AFTER = 15;
/** No queue that is draining grows this long. */
const OVERLOAD_JOBS = 20_000;

/** Deep Q-learning of how many extras a job should start with. */
export class Trainer {
  private readonly saved: Checkpoint;
  private readonly online: Perceptron;
  private readonly target: Perceptron;
  private readonly buffer = new ReplayBuffer(BUFFER_TRANSITIONS);
  private readonly random: Random;
  private readonly simulation: Simulation;
  /** A transition is complete once its job has finished and the next has started, in either order. */
  private readonly running = new Map<Job, Partial<Transition>>();
  private latest: Partial<Transition> = {};
  private episodes: number;

  constructor(from: Checkpoint) {
    const { network, model, seed, episodes } = (this.saved = structuredClone(from));
    this.episodes = episodes;
    this.online = new Perceptron(layerSizes(network.state), Float64Array.from(network.weights));
    this.target = new Perceptron(layerSizes(network.state), Float64Array.from(network.weights));
    // A resumed training must not meet the same jobs again.
    const sessionSeed = reservedSeed(seed + 7919 * (episodes + 1));
    this.random = randomStream(sessionSeed, 'samples');
    this.simulation = new Simulation(
      model,
      { waitsForExtras: false, extrasAtStart: (job, cluster) => this.choose(job, cluster) },
      { seed: sessionSeed, jobs: Infinity },
      { finished: (job, now) => this.reward(job, (now - job.arrivedAt) / job.lifetime) },
    );
    this.simulation.runUntil(WARM_UP_JOBS);
  }

  /** Returns the mean loss. */
  train(episodes: number): number {
    let loss = 0;
    for (let episode = 0; episode < episodes; episode++) loss += this.runEpisode();
    return loss / episodes;
  }

  private runEpisode(): number {
    const { simulation } = this;
    simulation.runUntil(simulation.finished + EPISODE_JOBS);
    if (simulation.queued > OVERLOAD_JOBS) {
      throw new InputError({
        problem: `The queue is unstable at load ${this.saved.model.load}: ${simulation.queued} jobs wait, and more keep coming.`,
        hint: 'Train at a lower load.',
      });
    }
    let loss = 0;
    for (let update = 0; update < UPDATES; update++) loss += this.update() / UPDATES;
    this.target.weights.set(this.online.weights);
    this.episodes += 1;
    return loss;
  }

  checkpoint(): Checkpoint {
    // Five digits are far finer than the noise of training, and keep the file small.
    const weights = Array.from(this.online.weights, (weight) => Number(weight.toPrecision(5)));
    return structuredClone({ ...this.saved, episodes: this.episodes, network: { ...this.saved.network, weights } });
  }

  private choose(job: Job, cluster: Cluster): number {
    const { network, demand, visits } = this.saved;
    const state = standardise(describeState(network.state, job, cluster), network);
    const scale = { means: [demand.mean], deviations: [demand.deviation] };
    const [standardDemand = 0] = standardise(describeState(1, job, cluster), scale);
    const action = explore(visits, situationOf(standardDemand, cluster.occupancy), this.online.evaluate(state));
    this.latest.next = state;
    this.storeIfComplete(this.latest);
    this.latest = { state, action, reward: undefined, next: undefined };
    this.running.set(job, this.latest);
    return action;
  }

  private reward(job: Job, slowdown: number): void {
    const transition = this.running.get(job) ?? {};
    this.running.delete(job);
    transition.reward = 1 - slowdown / this.saved.baseline;
    this.storeIfComplete(transition);
  }

  private storeIfComplete({ state, action, reward, next }: Partial<Transition>): void {
    if (state && next && action !== undefined && reward !== undefined) this.buffer.add({ state, action, reward, next });
  }

  private update(): number {
    const gradient = new Gradient(this.online);
    let loss = 0;
    for (const { state, action, reward, next } of this.buffer.sample(BATCH, this.random)) {
      const future = this.target.evaluate(next).reduce((best, value) => Math.max(best, value));
      loss += gradient.add(state, action, reward + DISCOUNT * future);
    }
    const rate = FIRST_RATE / (1 + this.episodes / RATE_HALVED_AFTER);
    adamStep(this.online.weights, gradient.sums, this.saved.moments, rate);
    return loss / BATCH;
  }
}
