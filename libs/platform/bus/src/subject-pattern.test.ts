import { expect, it } from 'vitest';
import { subjectMatcher } from './subject-pattern';

it.each([
  ['a.b', 'a.b', true],
  ['a.b', 'axb', false],
  ['a.b', 'a.b.c', false],
  ['a.*.c', 'a.b.c', true],
  ['a.*', 'a.b.c', false],
  ['a.>', 'a.b.c', true],
  ['a.>', 'a', false],
  ['$JS.a*', '$JS.a*', true],
  ['a.b*', 'a.bb', false],
])('matches the pattern %s with the subject %s: %s', (pattern, subject, matches) => {
  expect(subjectMatcher(pattern).test(subject)).toBe(matches);
});
