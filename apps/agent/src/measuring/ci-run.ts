import { clipText, limits } from '@berth/contracts';

export interface CiRun {
  branch?: string;
  groupId?: string;
}

/** The first variable that is set counts. A pull request's own branch comes before the ref that is built for it. */
const SYSTEMS: Record<string, Record<keyof CiRun, string[]>> = {
  github: { groupId: ['GITHUB_RUN_ID'], branch: ['GITHUB_HEAD_REF', 'GITHUB_REF_NAME', 'GITHUB_REF'] },
  gitlab: {
    groupId: ['CI_PIPELINE_ID'],
    branch: ['CI_MERGE_REQUEST_SOURCE_BRANCH_NAME', 'CI_COMMIT_REF_NAME', 'CI_COMMIT_BRANCH'],
  },
  buildkite: { groupId: ['BUILDKITE_BUILD_ID'], branch: ['BUILDKITE_BRANCH'] },
  circleci: { groupId: ['CIRCLE_WORKFLOW_ID'], branch: ['CIRCLE_BRANCH'] },
  azure: { groupId: ['BUILD_BUILDID'], branch: ['SYSTEM_PULLREQUEST_SOURCEBRANCH', 'BUILD_SOURCEBRANCH'] },
  bitbucket: { groupId: ['BITBUCKET_PIPELINE_UUID'], branch: ['BITBUCKET_BRANCH'] },
  jenkins: { groupId: ['BUILD_TAG'], branch: ['CHANGE_BRANCH', 'BRANCH_NAME', 'GIT_BRANCH'] },
  slurm: { groupId: ['SLURM_ARRAY_JOB_ID', 'SLURM_JOB_ID'], branch: [] },
};

/** Jenkins's `GIT_BRANCH` names the remote too. */
const BEFORE_BRANCH = /^(refs\/heads|(refs\/remotes\/)?origin)\//;

export function findCiRun(env: NodeJS.ProcessEnv): CiRun {
  const find = (key: keyof CiRun): string | undefined => {
    const values = Object.values(SYSTEMS).flatMap((system) => system[key].map((name) => env[name]?.trim()));
    const value = values.find(Boolean)?.replace(BEFORE_BRANCH, '');
    return value ? clipText(value, limits.idLength) : undefined;
  };
  return { branch: find('branch'), groupId: find('groupId') };
}
