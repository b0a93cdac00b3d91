import type { App, Pods } from '../demand';
import { peak, type Load } from '../load';
import { fixedRandom } from '../random';
import { Bin, NO_PODS, type Bundle } from './bin';

const PARTNERS = 48;
/** What looking at a bin, or copying one of its apps, counts for beside an evaluation. */
const BIN_WORK = 4;
const REPORTS = 100;

export interface SqueezeOptions {
  /** The search stops on reaching this many nodes. */
  target: number;
  /** How many moves it may evaluate. */
  budget: number;
  report: (nodes: number, budgetShare: number) => void;
}

interface Swap {
  partner: Bin;
  given: Bundle;
  taken: Bundle;
}

/**
 * Takes nodes out of a packing, one at a time: empties the lightest into the others, letting them overflow, then moves
 * and swaps pods until nothing does. Returns the last packing that held.
 */
export function squeeze(packing: Pods[], room: Load, options: SqueezeOptions): Pods[] {
  const search = new Search(packing, room, options);
  let best = packing;
  while (best.length > options.target && search.dropLightest() && search.settle()) {
    best = search.packing();
  }
  return best;
}

class Search {
  private readonly bins: Bin[];
  private readonly overflowing: Bin[] = [];
  private readonly random = fixedRandom();
  private work = 0;
  private nextReport = 0;
  private deadEnds = 0;

  constructor(
    packing: Pods[],
    room: Load,
    private readonly options: SqueezeOptions,
  ) {
    this.bins = packing.map((pods) => new Bin(pods, room));
  }

  packing(): Pods[] {
    return this.bins.map(({ pods }) => pods).filter(({ size }) => size > 0);
  }

  /** False if the budget ran out. */
  dropLightest(): boolean {
    const { bins } = this;
    const lightest = bins.reduce((best, bin) => (bin.fullness < best.fullness ? bin : best));
    bins.splice(bins.indexOf(lightest), 1);
    for (const bin of bins) bin.forgetWeights();
    this.work += bins.length;

    for (const [app, count] of lightest.pods) {
      for (let left = count; left > 0; left--) if (!this.rehouse(app)) return false;
    }
    return true;
  }

  /** False if the budget ran out while some bin still overflowed. */
  settle(): boolean {
    const { overflowing, options } = this;
    while (this.work < options.budget) {
      const bin = overflowing[this.random.below(overflowing.length)];
      if (!bin) return true;
      const swap = this.bestSwap(bin);
      if (swap) {
        this.exchange(bin, swap.taken, swap.given);
        this.exchange(swap.partner, swap.given, swap.taken);
      } else {
        bin.insist();
        this.deadEnds++;
      }
      if (this.work >= this.nextReport) {
        options.report(this.bins.length + 1, this.work / options.budget);
        this.nextReport = this.work + options.budget / REPORTS;
      }
    }
    return overflowing.length === 0;
  }

  private rehouse(app: App): boolean {
    const pod = { apps: [app], load: app.request };
    let [best, leastHarm]: [Bin | undefined, number] = [undefined, Infinity];
    for (const bin of this.bins) {
      this.work++;
      const harm = bin.cost(pod.load) - bin.cost();
      if (harm < leastHarm && bin.allows(pod, NO_PODS)) [best, leastHarm] = [bin, harm];
      if (leastHarm === 0) break;
    }
    if (best) this.exchange(best, pod, NO_PODS);
    return best !== undefined && this.work < this.options.budget;
  }

  private bestSwap(bin: Bin): Swap | undefined {
    const { bins, random } = this;
    // Single pods are far cheaper to try, and do most of the work. Pairs finish what they cannot.
    const paired = this.work > this.options.budget / 3;
    bin.decay(this.deadEnds);
    const cost = bin.cost();
    const offers = bin.bundles(paired, random).filter(({ load }) => bin.cost(NO_PODS.load, load) < cost);

    let best: Swap | undefined;
    // Rounding must not pass for a gain, or two bins would swap the same pods for ever.
    let bestGain = cost * 1e-9;
    const start = random.below(bins.length);
    for (let turn = 0; turn < Math.min(PARTNERS, bins.length); turn++) {
      const partner = bins[bins.length > PARTNERS ? random.below(bins.length) : (start + turn) % bins.length];
      this.work += BIN_WORK;
      if (!partner || partner === bin) continue;
      partner.decay(this.deadEnds);
      const costs = cost + partner.cost();
      const returns = partner.bundles(paired, random);
      this.work += offers.length * returns.length;
      for (const given of offers) {
        for (const taken of returns) {
          const atMost = costs - bin.cost(taken.load, given.load);
          if (atMost <= bestGain) continue;
          const gain = atMost - partner.cost(given.load, taken.load);
          if (gain <= bestGain || !partner.allows(given, taken) || !bin.allows(taken, given)) continue;
          best = { partner, given, taken };
          bestGain = gain;
        }
      }
    }
    return best;
  }

  private exchange(bin: Bin, gained: Bundle, lost: Bundle): void {
    const overflowed = peak(bin.excess) > 0;
    bin.exchange(gained, lost);
    this.work += BIN_WORK * bin.pods.size;
    const overflows = peak(bin.excess) > 0;
    if (overflows && !overflowed) this.overflowing.push(bin);
    if (overflowed && !overflows) this.overflowing.splice(this.overflowing.indexOf(bin), 1);
  }
}
