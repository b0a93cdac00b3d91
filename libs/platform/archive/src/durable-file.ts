import { fileProblem, replaceFile } from '@berth/files';

/** Writes events to a file that survives a power cut. Only its owner may read it, since they hold commands' secrets. */
export async function writeDurably(file: string, content: AsyncIterable<string | Buffer>): Promise<void> {
  try {
    await replaceFile(file, content);
  } catch (error) {
    throw fileProblem(file, 'written', error);
  }
}
