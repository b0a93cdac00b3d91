import { InputError, parseDocuments, type DocumentProblem } from '@berth/contracts';
import { parsePlainJson } from './plain-json';
import type { Source } from './source';
import { parseYaml, type WrittenDocument } from './yaml-file';

/** The documents of some files, once every one of them has passed the checks that the API will make. */
export function checkedDocuments(sources: Source[]): WrittenDocument[] {
  const documents = sources.flatMap((source) => {
    const found = parsePlainJson(source) ?? parseYaml(source);
    if (found.length === 0) throw new InputError({ where: { file: source.file }, problem: 'holds no documents' });
    return found;
  });
  const parsed = parseDocuments(documents.map(({ value }) => value));
  if (!parsed.ok) throw placeProblems(parsed.problems, documents);
  return documents;
}

/** Gives each problem its file and line. */
export function placeProblems(problems: DocumentProblem[], documents: WrittenDocument[]): InputError {
  return new InputError(
    ...problems.map(({ document, path, problem }) => ({ where: documents[document]?.placeOf(path), problem })),
  );
}
