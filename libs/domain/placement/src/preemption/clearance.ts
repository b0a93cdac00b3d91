import type { GpuShare } from '@berth/contracts';
import type { View } from '@berth/decider';
import TinyQueue from 'tinyqueue';
import type { PlanView } from '../cycle/plan';
import type { Amounts } from '../ledger/amounts';
import { openRunsOn, type Run } from '../runs/run';
import { withoutRun, withoutRuns, withRun, type Candidate } from '../search/candidate';
import { runsThatFit } from '../search/capacity';
import { refuseTraits } from '../search/filters';
import { tightestDevices } from '../search/gpus';
import type { Request } from '../search/request';
import type { Victim } from './victims';

/** The sets of victims that are tried for one ask, shared among the nodes. The first for each node is always found. */
const MAX_SETS = 20_000;
const ENDLESS = { cpuMillis: Infinity, memoryBytes: Infinity };

/** A node on which room may be made. */
interface Site {
  /** As it will be once the runs that are already stopping have ended. */
  node: Candidate;
  /** The least loss first. */
  victims: Victim[];
  /** How many starts it has been given. */
  starts: number;
}

/** Some more starts on a site, and what they cost. */
interface Offer {
  site: Site;
  starts: number;
  victims: Victim[];
  lossPerStart: number;
  /** How many starts had room when it was made. It is out of date once there are more. */
  madeAt: number;
}

export type Room = Amounts & { node: string; gpus?: GpuShare[] };

function without(node: Candidate, victims: readonly Victim[]): Candidate {
  let rest = node;
  for (const { runs } of victims) for (const run of runs) if (run.node === node.id) rest = withoutRun(rest, run.booked);
  return rest;
}

/** A replica that stops first leaves its room to its replacement. Why this pass stops one is known only in the next. */
function onceLeft(plan: PlanView, id: string): Candidate | undefined {
  const { state, fleet } = plan;
  const isLeaving = (run: View<Run>): boolean =>
    run.lasting ? run.stop !== undefined && run.stop.reason.stopsFirst !== true : plan.isStopping(run);
  const leaving = openRunsOn(state, id).filter(isLeaving);
  const node = fleet.get(id);
  return node && withoutRuns(node, leaving);
}

/** Works out where the starts of one workload could go, and who would have to stop. It changes nothing in the plan. */
export class Clearance {
  /** How many starts have room so far. */
  starts = 0;
  private chosen: Victim[] = [];
  private readonly sites = new Map<string, Site | undefined>();
  private readonly request: Request;

  constructor(
    private readonly plan: PlanView,
    private readonly asked: Request,
  ) {
    this.request = { ...asked, reservations: undefined };
  }

  /** Gives a node up to `most` more starts, as far as they need no further victim. */
  useRoomOn(id: string, most: number): void {
    const site = most > 0 ? this.siteOf(id) : undefined;
    if (!site) return;
    const starts = runsThatFit(this.cleared(site), this.request, site.starts + most) - site.starts;
    site.starts += starts;
    this.starts += starts;
  }

  /** Chooses among victims until `wanted` starts have room, each time the least loss for each start gained. */
  makeRoom(wanted: number, victims: readonly Victim[], mayGo: (victims: readonly Victim[]) => boolean): void {
    if (this.starts >= wanted) return;
    for (const site of this.sites.values()) if (site) site.victims = [];
    const possible = victims.filter((victim) => mayGo([victim])).sort((a, b) => a.loss - b.loss);
    for (const victim of possible) for (const site of this.sitesOf([victim])) site.victims.push(victim);
    const sites = this.sitesOf(possible);
    const offers = new TinyQueue<Offer>([], (a, b) => a.lossPerStart - b.lossPerStart);
    const askFor = (site: Site): void => {
      const offer = this.bestOffer(site, wanted - this.starts, mayGo, MAX_SETS / sites.length);
      if (offer) offers.push(offer);
    };
    sites.forEach(askFor);
    for (let offer = offers.pop(); offer && this.starts < wanted; offer = offers.pop()) {
      if (offer.madeAt !== this.starts) {
        askFor(offer.site);
        continue;
      }
      this.chosen.push(...offer.victims);
      this.useRoomOn(offer.site.node.id, offer.starts);
      if (this.starts < wanted) new Set([offer.site, ...this.sitesOf(offer.victims)]).forEach(askFor);
    }
  }

  /** The victims, less any that later choices have made needless, and the room of each start. */
  finish(): { victims: readonly Victim[]; rooms: Room[] } {
    for (const victim of [...this.chosen].sort((a, b) => b.loss - a.loss)) {
      const rest = this.chosen.filter((each) => each !== victim);
      if (this.sitesOf([victim]).every(({ node, starts }) => this.fits(without(node, rest), starts)))
        this.chosen = rest;
    }
    const { limits, gpu, port } = this.request;
    const rooms: Room[] = [];
    for (const site of this.sites.values()) {
      if (!site?.starts) continue;
      for (let [node, left] = [this.cleared(site), site.starts]; left > 0; left--) {
        const gpus = gpu && tightestDevices(node.devices, gpu);
        const room = { node: node.id, cpuMillis: limits.cpuMillis, memoryBytes: limits.memoryBytes, gpus, port };
        rooms.push(room);
        node = withRun(node, room);
      }
    }
    return { victims: this.chosen, rooms };
  }

  /** Undefined for a node that does not suit, or that is reserved for work ahead of this. */
  private siteOf(id: string): Site | undefined {
    if (this.sites.has(id)) return this.sites.get(id);
    const { plan, asked } = this;
    const node = onceLeft(plan, id);
    const suits = node && !refuseTraits(node.traits, asked);
    const isOpen = suits && !asked.reservations?.refuse(node, { ...asked, limits: ENDLESS });
    const site = isOpen ? { node, victims: [], starts: 0 } : undefined;
    this.sites.set(id, site);
    return site;
  }

  private sitesOf(victims: readonly Victim[]): Site[] {
    const ids = new Set(victims.flatMap(({ runs }) => runs.map(({ node }) => node)));
    return [...ids].flatMap((id) => this.siteOf(id) ?? []);
  }

  private cleared({ node }: Site): Candidate {
    return without(node, this.chosen);
  }

  private fits(node: Candidate, starts: number): boolean {
    return runsThatFit(node, this.request, starts) === starts;
  }

  /** For one more start or for as many as the site could take, since one large victim may cost less than several small. */
  private bestOffer(
    site: Site,
    wanted: number,
    mayGo: (victims: readonly Victim[]) => boolean,
    sets: number,
  ): Offer | undefined {
    const node = this.cleared(site);
    const left = site.victims.filter((victim) => !this.chosen.includes(victim));
    const most = runsThatFit(without(node, left), this.request, site.starts + wanted) - site.starts;
    let best: Offer | undefined;
    for (const starts of most > 0 ? new Set([1, most]) : []) {
      const isEnough = (rest: Candidate): boolean => this.fits(rest, site.starts + starts);
      const found = leastLoss(node, left, isEnough, (set) => mayGo([...this.chosen, ...set]), sets);
      if (!found || found.loss / starts > (best?.lossPerStart ?? Infinity)) continue;
      best = { site, starts, victims: found.victims, lossPerStart: found.loss / starts, madeAt: this.starts };
    }
    return best;
  }
}

/** Branch and bound over the sets of a node's victims, which come with the least loss first. */
function leastLoss(
  start: Candidate,
  victims: readonly Victim[],
  isEnough: (node: Candidate) => boolean,
  mayGo: (victims: readonly Victim[]) => boolean,
  sets: number,
): { victims: Victim[]; loss: number } | undefined {
  let best: { victims: Victim[]; loss: number } | undefined;
  let triesLeft = sets + 2 * victims.length;
  const extend = (node: Candidate, set: Victim[], loss: number, from: number): void => {
    if (isEnough(node)) {
      best = { victims: set, loss };
      return;
    }
    for (let at = from, next = victims[at]; next && triesLeft-- > 0; next = victims[++at]) {
      if (loss + next.loss >= (best?.loss ?? Infinity)) return;
      const larger = [...set, next];
      if (mayGo(larger)) extend(without(node, [next]), larger, loss + next.loss, at + 1);
    }
  };
  // One victim that is enough by itself bounds the search, and is not missed among many small ones.
  const alone = victims.find((victim) => isEnough(without(start, [victim])) && mayGo([victim]));
  if (alone) best = { victims: [alone], loss: alone.loss };
  extend(start, [], 0, 0);
  return best;
}
