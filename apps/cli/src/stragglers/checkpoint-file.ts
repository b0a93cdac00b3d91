import { InputError, plainWording } from '@berth/contracts';
import { readSource } from '@berth/documents/source';
import { checkpoint, type Checkpoint } from '@berth/simulator';

const hint = 'Give a file that `berth train` saved.';

export async function readCheckpoint(path: string): Promise<Checkpoint> {
  const { file, text } = await readSource(path);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new InputError({ where: { file }, problem: 'is not JSON', hint });
  }
  const { data, error } = checkpoint.safeParse(value, { error: plainWording });
  if (data) return data;
  const [issue] = error.issues;
  throw new InputError({
    where: { file, key: issue?.path.join('.') },
    problem: issue?.message ?? 'is not valid',
    hint,
  });
}
