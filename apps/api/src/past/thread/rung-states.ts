import { deserialize, serialize } from 'node:v8';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { MiB } from '@berth/contracts';
import { cutLadder, loadRung, type Database, type Ladder, type Rung } from '@berth/event-log';
import type { SavedFold } from '@berth/replay';

/* A rung's state is a `SavedFold` in V8's serialisation, compressed with Brotli. */

/** As fast as gzip's fastest, and a quarter smaller. */
const BROTLI = { params: { [constants.BROTLI_PARAM_QUALITY]: 2, [constants.BROTLI_PARAM_LGWIN]: 24 } };

export function encodeState(saved: SavedFold): Buffer {
  return brotliCompressSync(serialize(saved), BROTLI);
}

function decodeState(state: Buffer): SavedFold | undefined {
  try {
    return deserialize(brotliDecompressSync(state, { chunkSize: MiB })) as SavedFold;
  } catch {
    return undefined;
  }
}

/**
 * The highest readable rung at or before a position. One that cannot be read, as when a later Node wrote it, is deleted
 * with those above it, so that they are made again.
 */
export async function readRung(
  database: Database,
  ladder: Ladder,
  through: number,
): Promise<{ rung: Rung; saved: SavedFold } | undefined> {
  for (;;) {
    const found = await loadRung(database, ladder, through);
    if (!found) return undefined;
    const { state, ...rung } = found;
    const saved = decodeState(state);
    if (saved) return { rung, saved };
    await cutLadder(database, ladder, rung.position);
  }
}
