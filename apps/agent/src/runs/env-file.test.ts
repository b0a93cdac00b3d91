import { expect, it } from 'vitest';
import { parseEnvFile } from './env-file';

it.each([
  ['A=1\nB=two words', { A: '1', B: 'two words' }],
  ['# note\r\n\r\n  export A = 1  # why\r\n', { A: '1' }],
  ['A=pass#word\nB=#1\nC=\nD= # none', { A: 'pass#word', B: '#1', C: '', D: '' }],
  ['A="x # y" # why\nB=\' $HOME \\n \'', { A: 'x # y', B: ' $HOME \\n ' }],
  ['KEY="one\r\ntwo"\r\nURL=a://b?c=d', { KEY: 'one\ntwo', URL: 'a://b?c=d' }],
  ["A=it's\nA=last", { A: 'last' }],
])('reads %j', (text, variables) => {
  expect(parseEnvFile(text)).toEqual(variables);
});

it.each([
  ['A=1\nB: 2', 'line 2 is not NAME=VALUE'],
  ['\n\nA="open\nB=2', 'line 3 has a quote that is not closed, or text after it'],
  ['A="a"b', 'line 1 has a quote that is not closed, or text after it'],
  ['A\0=\x001\0', 'it holds a NUL character; save it as UTF-8'],
])('refuses %j without quoting it', (text, problem) => {
  expect(() => parseEnvFile(text)).toThrow(new Error(problem));
});
