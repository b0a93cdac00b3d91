import { limits, MiB, SECOND_MS, type Gpu } from '@berth/contracts';
import { runTool } from './run-tool';

const QUERY = ['--query-gpu=uuid,name,memory.total', '--format=csv,noheader,nounits'];
const ROW = /^(?<id>GPU-[\w-]+), (?<name>.+), (?<mebibytes>[^,]+?)\r?$/gm;
/** A query of its own, since a driver that does not know a field answers nothing. */
const MIG_QUERY = ['--query-gpu=uuid,mig.mode.current', '--format=csv,noheader'];
const MIG_ENABLED = /^(GPU-[\w-]+), Enabled\r?$/gm;
const LISTED_CARD = /^GPU \d+: .*\(UUID: (GPU-[\w-]+)\)/;
const LISTED_SLICE = /^\s+MIG (\S+)\s+Device\s+\d+: \(UUID: (MIG-[\w/-]+)\)/;
/** `3g.20gb` has three compute units and 20 GB. `1c.3g.20gb` is one of those units, and shares that memory. */
const PROFILE = /^(?:(?<own>\d+)c\.)?(?<units>\d+)g\.(?<gigabytes>\d+)gb/;
const BRANDS = /^(?:(?:NVIDIA|Tesla|GeForce|Quadro) )+/;
const MODEL = /^\D*\d[^\s-]*(?: (?:Ti|SUPER|Ada)\b)*/;

/** Undefined when `nvidia-smi` hangs, which says nothing of the devices. It lists the sound ones even as it fails. */
export async function discoverGpus(): Promise<Gpu[] | undefined> {
  const csv = await ask(QUERY);
  if (csv === undefined) return undefined;
  const cards = parseGpus(csv);
  const modes = cards.length > 0 ? await ask(MIG_QUERY) : '';
  if (modes === undefined) return undefined;
  const divided = new Set([...modes.matchAll(MIG_ENABLED)].map(([, id]) => id));
  const listing = divided.size > 0 ? await ask(['-L']) : '';
  if (listing === undefined) return undefined;
  // In MIG mode only a card's slices can run anything, even if it has none.
  return cards.flatMap((card) => (divided.has(card.id) ? slicesOf(card, listing) : card)).slice(0, limits.gpusPerNode);
}

async function ask(args: string[]): Promise<string | undefined> {
  const { stdout, timedOut } = await runTool('nvidia-smi', args, { timeoutMs: 10 * SECOND_MS });
  return timedOut ? undefined : stdout;
}

/** `nvidia-smi -L` lists the slices beneath their card. */
function slicesOf(card: Gpu, listing: string): Gpu[] {
  const slices: Gpu[] = [];
  let parent: string | undefined;
  for (const line of listing.split('\n')) {
    parent = LISTED_CARD.exec(line)?.[1] ?? parent;
    const [, profile, id] = LISTED_SLICE.exec(line) ?? [];
    if (parent !== card.id || profile === undefined || id === undefined) continue;
    slices.push({ id, model: `${card.model} ${profile}`, memoryBytes: memoryOf(profile) });
  }
  return slices;
}

/** A profile's name rounds its memory up, so it is read as decimal gigabytes, which are the smaller. */
function memoryOf(profile: string): number | undefined {
  const { units, own = units, gigabytes } = PROFILE.exec(profile)?.groups ?? {};
  return Math.floor((Number(gigabytes) * 1e9 * Number(own)) / Number(units)) || undefined;
}

/** A device's id is its UUID, since its index shifts when another device fails. */
export function parseGpus(csv: string): Gpu[] {
  return [...csv.matchAll(ROW)].map(({ groups: { id = '', name = '', mebibytes } = {} }) => ({
    id,
    model: modelOf(name),
    memoryBytes: Number(mebibytes) * MiB || undefined,
  }));
}

/** The name that people write in `gpuModels`: `A100` for "NVIDIA A100-SXM4-80GB". */
function modelOf(name: string): string {
  const unbranded = name.replace(BRANDS, '');
  return MODEL.exec(unbranded)?.[0] ?? unbranded;
}
