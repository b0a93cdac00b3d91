import { expect, it } from 'vitest';
import { findCiRun } from './ci-run';

it.each([
  [{}, {}],
  [
    { GITHUB_RUN_ID: '812', GITHUB_HEAD_REF: '', GITHUB_REF_NAME: 'main' },
    { groupId: '812', branch: 'main' },
  ],
  [{ GITHUB_HEAD_REF: 'fix', GITHUB_REF_NAME: '7/merge' }, { branch: 'fix' }],
  [
    { CI_PIPELINE_ID: '9', CI_COMMIT_REF_NAME: 'a/b' },
    { groupId: '9', branch: 'a/b' },
  ],
  [
    { BUILD_BUILDID: '4', BUILD_SOURCEBRANCH: 'refs/heads/main' },
    { groupId: '4', branch: 'main' },
  ],
  [{ GIT_BRANCH: 'origin/fix/a' }, { branch: 'fix/a' }],
  [{ BRANCH_NAME: 'b'.repeat(300) }, { branch: `${'b'.repeat(255)}…` }],
])('reads the branch and the run from %j', (env, expected) => {
  expect(findCiRun(env)).toEqual(expected);
});
