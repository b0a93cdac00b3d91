import { limits, nestsDeeperThan } from '@berth/contracts';
import type { Source } from './source';
import { parseYaml, type WrittenDocument } from './yaml-file';

const withoutSpace = (text: string): string => text.replace(/\s+/g, '');

/**
 * A quick way through the long arrays that programs write. It is taken only when writing the value out again gives the
 * same text, which rules out what `JSON.parse` would hide: a key given twice, or `1.10` turned into `1.1`.
 */
export function parsePlainJson(source: Source): WrittenDocument[] | undefined {
  if (nestsDeeperThan(source.text, limits.nesting)) return undefined;
  let values: unknown;
  try {
    values = JSON.parse(source.text);
  } catch {
    return undefined;
  }
  if (!Array.isArray(values) || withoutSpace(JSON.stringify(values)) !== withoutSpace(source.text)) return undefined;

  // Only the YAML parser knows lines, and they are wanted only for a problem.
  let placed: WrittenDocument[] | undefined;
  return values.slice(0, limits.documentsPerApply + 1).map((value: unknown, index) => ({
    value,
    placeOf: (path) => (placed ??= parseYaml(source))[index]?.placeOf(path) ?? { file: source.file },
  }));
}
