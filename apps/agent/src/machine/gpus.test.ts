import { expect, it } from 'vitest';
import { parseGpus } from './gpus';

it.each([
  ['NVIDIA A100-SXM4-80GB', 'A100'],
  ['NVIDIA H100 80GB HBM3', 'H100'],
  ['Tesla V100-PCIE-16GB', 'V100'],
  ['NVIDIA L40S', 'L40S'],
  ['NVIDIA GeForce RTX 4070 Ti SUPER', 'RTX 4070 Ti SUPER'],
  ['NVIDIA RTX 6000 Ada Generation', 'RTX 6000 Ada'],
  ['NVIDIA TITAN V', 'TITAN V'],
])('calls %s %s', (name, model) => {
  expect(parseGpus(`GPU-1a, ${name}, 1\n`)).toMatchObject([{ model }]);
});

it('keeps the sound devices of a listing with an error in it, and leaves out a memory size that is not given', () => {
  const listing =
    'Unable to determine the device handle for GPU0000:3B:00.0: Unknown Error\nGPU-2b, NVIDIA GB10, [N/A]\n';
  expect(parseGpus(listing)).toEqual([{ id: 'GPU-2b', model: 'GB10' }]);
});
