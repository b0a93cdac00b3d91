import { network, type Network, type RedundancyMode } from '@berth/contracts';
import networks from './networks.json' with { type: 'json' };

/** Of the networks that come with Berth, the one trained on the most similar work. `npm run networks` makes them. */
export function shippedNetwork(wanted: { mode: RedundancyMode; law: string; load: number }): Network {
  const distance = ({ mode, law, load }: (typeof networks)[number]): number =>
    100 * Number(law !== wanted.law) + 10 * Number(mode !== wanted.mode) + Math.abs(load - wanted.load);
  return network.parse(networks.toSorted((a, b) => distance(a) - distance(b))[0]?.network);
}
