import { groupBy, type NodeView } from '@berth/contracts';
import { Api } from '../api';
import { readOptions, type Options } from '../flags/options';
import { infoFields, type InfoField, type NodeSet } from '../nodes/info-fields';
import { isSilent, loadPartitions, reasonOf, shortNodeStates, stateOf, type Partition } from '../nodes/partitions';
import { layoutOfLetters, layoutOfNames, linesOf, sortedBy, type Layout } from '../tables/layout';
import { failure, print } from '../terminal';
import { compareHosts, expandHostlist } from '../values/hostlist';
import { formatDateLine } from '../values/time';

const flags = {
  usage: 'sinfo [OPTIONS]',
  // prettier-ignore
  honoured: {
    clusters: 'M=', dead: 'd', exact: 'e', format: 'o=', Format: 'O=', 'list-reasons': 'R', long: 'l', Node: 'N',
    nodes: 'n=', noheader: 'h', partition: 'p=', responding: 'r', sort: 'S=', states: 't=', summarize: 's',
  },
  implied: { all: 'a', hide: '', local: '', federation: '', noconvert: '', verbose: 'v' },
  refused: { iterate: 'i=', reservation: 'T', json: '', yaml: '' },
  aliases: { cluster: 'clusters' },
  variables: { SINFO_FORMAT: 'format', SINFO_PARTITION: 'partition', SINFO_SORT: 'sort' },
} as const;
type InfoOptions = Options<keyof typeof flags.honoured>;

const STATE_WORDS = [
  ...Object.entries(shortNodeStates).flat(),
  'all',
  'comp',
  'completing',
  'fail',
  'maint',
  'reserved',
  'resv',
  'unknown',
  'unk',
];

function formatOf(options: InfoOptions, partitions: Partition[], nodes: NodeView[]): string {
  const P = partitions.reduce((width, { name }) => Math.max(width, name.length + 1), 9);
  const N = nodes.reduce((width, { id }) => Math.max(width, id.length + 1), 9);
  if (options.has('summarize')) return `%${P}P %.5a %.10l %.16F %N`;
  if (options.has('list-reasons')) return '%20E %9u %19H %N';
  if (options.has('Node'))
    return options.has('long')
      ? `%${N}N %.6D %.${P}P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E`
      : `%${N}N %.6D %.${P}P %6t`;
  return options.has('long')
    ? `%${P}P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N`
    : `%${P}P %.5a %.10l %.6D %.6t %N`;
}

function filterOf(options: InfoOptions): (node: NodeView) => boolean {
  const named = options.has('nodes') ? expandHostlist(options.get('nodes') ?? '') : undefined;
  const states = options.list('states')?.map((word) => word.toLowerCase());
  const unknown = states?.find((word) => !STATE_WORDS.includes(word));
  if (unknown !== undefined) throw failure(`Invalid node state: ${unknown}`);
  return (node) => {
    const state = stateOf(node);
    const words = ['all', state, shortNodeStates[state], state === 'draining' ? 'drain' : ''];
    return (
      (named?.includes(node.id) ?? true) &&
      (states?.some((word) => words.includes(word)) ?? true) &&
      !options.has(isSilent(node) ? 'responding' : 'dead') &&
      (!options.has('list-reasons') || reasonOf(node) !== undefined)
    );
  };
}

function nodeSetsOf(partitions: Partition[], { columns }: Layout<InfoField>, options: InfoOptions): NodeSet[] {
  const isWanted = filterOf(options);
  const splitting = columns.filter(({ field: { splits } }) => splits === 'always' || (splits && options.has('exact')));
  const namesPartitions = columns.some(({ field }) => field.title === 'PARTITION');
  const singles = partitions.flatMap((partition): NodeSet[] => {
    const sets = partition.nodes.filter(isWanted).map((node) => ({ partition, nodes: [node] }));
    return sets.length === 0 && namesPartitions && !options.has('Node') ? [{ partition, nodes: [] }] : sets;
  });
  if (options.has('Node')) return singles.sort((a, b) => compareHosts(a.nodes[0]?.id ?? '', b.nodes[0]?.id ?? ''));
  const alike = groupBy(singles, (set) => JSON.stringify(splitting.map(({ field }) => field.show(set))));
  return [...alike.values()].flatMap((sets) => {
    const nodes = [...new Set(sets.flatMap((set) => set.nodes))].sort((a, b) => compareHosts(a.id, b.id));
    return sets.slice(0, 1).map(({ partition }) => ({ partition, nodes }));
  });
}

export async function sinfo(words: string[]): Promise<number> {
  const { options, operands } = readOptions(words, flags);
  if (operands[0] !== undefined) throw failure(`Unrecognized option: ${operands[0]}`);
  const { partitions, nodes } = await loadPartitions(new Api());
  const layout =
    options.lastOf('format', 'Format') === 'Format'
      ? layoutOfNames(options.get('Format') ?? '', infoFields)
      : layoutOfLetters(options.get('format') ?? formatOf(options, partitions, nodes), infoFields);
  const shown = partitions.filter(({ name }) => options.list('partition')?.includes(name) ?? true);
  const sets = sortedBy(nodeSetsOf(shown, layout, options), options.get('sort') ?? '', infoFields);
  if (options.has('long') && !options.has('noheader')) print([formatDateLine(Date.now())]);
  print(linesOf(layout, sets, !options.has('noheader')));
  return 0;
}
