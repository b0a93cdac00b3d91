import { limits, MiB, SECOND_MS, type Gpu } from '@berth/contracts';
import { runTool } from './run-tool';

const QUERY = ['--query-gpu=uuid,name,memory.total', '--format=csv,noheader,nounits'];
const ROW = /^(?<id>GPU-[\w-]+), (?<name>.+), (?<mebibytes>[^,]+?)\r?$/gm;
const BRANDS = /^(?:(?:NVIDIA|Tesla|GeForce|Quadro) )+/;
const MODEL = /^\D*\d[^\s-]*(?: (?:Ti|SUPER|Ada)\b)*/;

/** Undefined when `nvidia-smi` hangs, which says nothing of the devices. It lists the sound ones even as it fails. */
export async function discoverGpus(): Promise<Gpu[] | undefined> {
  const { stdout, timedOut } = await runTool('nvidia-smi', QUERY, { timeoutMs: 10 * SECOND_MS });
  return timedOut ? undefined : parseGpus(stdout);
}

/** A device's id is its UUID, since its index shifts when another device fails. */
export function parseGpus(csv: string): Gpu[] {
  return [...csv.matchAll(ROW)]
    .slice(0, limits.gpusPerNode)
    .map(({ groups: { id = '', name = '', mebibytes } = {} }) => ({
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
