import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MiB } from '@berth/contracts';
import { parse } from 'csv-parse/sync';

/** The rows of a CSV file in the data folder, which is a benchmark's first argument. */
export function readDataCsv(file: string): Record<string, string>[] {
  const path = join(process.argv[2] ?? '', file);
  if (!existsSync(path)) {
    console.error(`The first argument must be a data folder that holds ${file}.`);
    process.exit(2);
  }
  return parse(readFileSync(path), { columns: true });
}

/** The nodes of Alibaba's 2023 GPU trace, each with the capacity that it would report. */
export function alibabaNodes(list: 'all_node' | 'gpu_node') {
  return readDataCsv(`alibaba-gpu-2023/openb_node_list_${list}.csv`).map(
    ({ sn, cpu_milli, memory_mib, gpu, model }) => ({
      id: sn,
      capacity: {
        cpuMillis: Number(cpu_milli),
        memoryBytes: Number(memory_mib) * MiB,
        gpus: Array.from({ length: Number(gpu) }, (_, device) => ({ id: String(device), model })),
      },
    }),
  );
}

export function alibabaPods(list: string) {
  return readDataCsv(`alibaba-gpu-2023/openb_pod_list_${list}.csv`).map((row) => ({
    name: row.name,
    cpuMillis: Number(row.cpu_milli),
    memoryBytes: Number(row.memory_mib) * MiB,
    gpus: Number(row.num_gpu),
    gpuMillis: Number(row.gpu_milli),
    models: row.gpu_spec ? row.gpu_spec.split('|') : undefined,
  }));
}

export type Pod = ReturnType<typeof alibabaPods>[number];

/** A pod as the `resources` of a document. */
export function resourcesOf({ cpuMillis, memoryBytes, gpus, gpuMillis, models }: Pod) {
  return {
    cpu: `${cpuMillis}m`,
    memory: memoryBytes,
    ...(gpus > 0 && { gpu: (gpus * gpuMillis) / 1000, gpuModels: models }),
  };
}
