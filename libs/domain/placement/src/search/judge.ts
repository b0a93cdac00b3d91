import { compareText, type Policy } from '@berth/contracts';
import type { View } from '@berth/decider';
import type { Candidate, Traits } from './candidate';
import type { FleetView } from './fleet';
import type { Mix } from './mix';
import { PackStrategy } from './pack';
import type { Request } from './request';
import {
  failuresScore,
  familiarityScore,
  overrideScore,
  rulesScore,
  spreadScore,
  wasmScore,
  type Crowding,
} from './scores';
import { spreadStrategy, type Strategy } from './strategy';
import type { Branch } from './tree';

/** Orders nodes as the sums of their scores do, and unlike those needs no winner to measure the spread against. */
export interface Rank extends Crowding {
  override: number;
  points: number;
  id: string;
}

/** Negative if `a` wins. */
export function byRank(a: Rank, b: Rank): number {
  return (
    b.override - a.override ||
    a.inZone - b.inZone ||
    a.onNode - b.onNode ||
    b.points - a.points ||
    compareText(a.id, b.id)
  );
}

export type ScoreParts = Partial<
  Record<
    | 'override'
    | 'spread'
    | 'reputation'
    | 'familiarity'
    | 'levelling'
    | 'failures'
    | 'rules'
    | 'wasm'
    | Strategy['name']
    | 'scarcity',
    number
  >
>;

export interface Circumstances {
  fleet: FleetView;
  policy: View<Policy['placement']>;
  mix: Mix;
  nowMs: number;
}

/** Scores nodes for one request. Placing and explaining both ask it. */
export class Judge {
  readonly strategy: Strategy;
  private readonly poolPoints = new Map<string, number>();

  constructor(
    readonly request: Request,
    private readonly circumstances: Circumstances,
  ) {
    const { policy, mix, fleet } = circumstances;
    const { limits, gpu } = request;
    const shape = { cpuMillis: limits.cpuMillis, memoryBytes: limits.memoryBytes, gpu };
    this.strategy = policy.strategy === 'pack' ? new PackStrategy(shape, mix, fleet) : spreadStrategy(request);
  }

  rank(node: Candidate): Rank {
    const { request, strategy } = this;
    const familiarity = familiarityScore(node, request);
    const record = node.reputation + familiarity + (strategy.levelling?.(node, familiarity) ?? 0);
    return {
      override: overrideScore(node, request, this.circumstances.nowMs),
      inZone: request.siblings.inZone(node.traits.labels),
      onNode: request.siblings.onNode(node.id),
      points: record + failuresScore(node, request) + strategy.fit(node) + this.pointsOf(node.traits),
      id: node.id,
    };
  }

  /** No node of the branch ranks higher, except a forced or a familiar one. */
  ceiling(branch: Branch, traits: Traits): Rank {
    const { points, id } = this.strategy.ceiling(branch, traits);
    const inZone = this.request.siblings.inZone(traits.labels);
    return { override: 0, inZone, onNode: 0, points: points + this.pointsOf(traits), id };
  }

  /** A node's score by part, beside the winner's if that is another. Parts that are zero are left out, except the two that always count. */
  parts(node: Candidate, winner?: Crowding): ScoreParts {
    const { request, strategy } = this;
    const rank = this.rank(node);
    const parts: ScoreParts = {};
    const show = (name: keyof ScoreParts, points: number, always = false): void => {
      if (always || points !== 0) parts[name] = Math.round(points * 1000) / 1000 || 0;
    };
    show('override', rank.override);
    show('spread', spreadScore(rank, winner ?? rank));
    show('reputation', node.reputation, true);
    show('familiarity', familiarityScore(node, request));
    show('levelling', strategy.levelling?.(node, familiarityScore(node, request)) ?? 0);
    show('failures', failuresScore(node, request));
    show('rules', rulesScore(node.traits, request, this.circumstances.policy.rules));
    show('wasm', wasmScore(node.traits, request));
    show(strategy.name, strategy.fit(node), true);
    show('scarcity', strategy.scarcity(node.traits));
    return parts;
  }

  private pointsOf(traits: Traits): number {
    let points = this.poolPoints.get(traits.key);
    if (points === undefined) {
      const rules = rulesScore(traits, this.request, this.circumstances.policy.rules);
      points = rules + wasmScore(traits, this.request) + this.strategy.scarcity(traits);
      this.poolPoints.set(traits.key, points);
    }
    return points;
  }
}

export function totalOf(parts: ScoreParts): number {
  return Math.round(Object.values(parts).reduce((sum, points) => sum + points, 0) * 1000) / 1000;
}

/** `reputation 10, headroom 4.5`. */
export function describeParts(parts: ScoreParts): string {
  return (Object.keys(parts) as (keyof ScoreParts)[]).map((name) => `${name} ${parts[name] ?? 0}`).join(', ');
}
