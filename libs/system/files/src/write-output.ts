import { replaceFile } from './replace-file';
import { fileProblem } from './system-error';

type Content = AsyncIterable<string | Buffer>;

/** Writes a file that survives a power cut and that only its owner may read, or with `-` to standard output. */
export async function writeOutput(file: string, content: Content): Promise<void> {
  try {
    await (file === '-' ? print(content) : replaceFile(file, content));
  } catch (error) {
    throw fileProblem(file === '-' ? 'standard output' : file, 'written', error);
  }
}

/** Not `pipeline`, whose listener would keep the program from ending quietly on a closed pipe. */
async function print(content: Content): Promise<void> {
  for await (const piece of content) {
    const error = await new Promise<Error | null | undefined>((resolve) => process.stdout.write(piece, resolve));
    if (error) throw error;
  }
}
