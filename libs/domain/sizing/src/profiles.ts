import { sameSize, sizeAfterApply, sizeAfterResize, type LogEvent, type ProfileSize } from '@berth/contracts';
import { dropFromAgenda, noteChange } from '@berth/decider';
import { claimRuns } from './history';
import type { Profile, SizingState } from './state';

const FIGURES = ['memoryBytes', 'cpuMillis', 'slots'] as const;

function setSize(profile: Profile, size: ProfileSize, atMs: number): void {
  if (sameSize(profile.size, size)) return;
  for (const figure of FIGURES) {
    if (profile.size[figure] !== size[figure]) profile.sinceMs[figure] = atMs;
  }
  profile.size = size;
  profile.advice = undefined;
}

function createProfile(state: SizingState, { data, timeMs }: LogEvent<'berth.profile.applied'>): void {
  const profile: Profile = {
    applied: data,
    size: sizeAfterApply(undefined, data),
    // A new profile may describe runners that have had its limits all along, so their earlier runs count.
    sinceMs: { memoryBytes: 0, cpuMillis: 0, slots: timeMs },
    createdAtMs: timeMs,
    slotsEditedAtMs: 0,
    changes: [],
    runs: [],
    floors: [],
    completeSinceMs: 0,
    promptedUntilMs: 0,
  };
  state.profiles.set(data.name, profile);
  claimRuns(state, profile, timeMs);
}

function reapplyProfile(profile: Profile, { data, timeMs }: LogEvent<'berth.profile.applied'>): void {
  if (data.slots !== profile.applied.slots) profile.slotsEditedAtMs = timeMs;
  setSize(profile, sizeAfterApply(profile, data), timeMs);
  profile.applied = data;
  if (data.sizing.mode !== 'advise') profile.advice = undefined;
}

export function evolveProfiles(state: SizingState, event: LogEvent): void {
  switch (event.type) {
    case 'berth.profile.applied': {
      const profile = state.profiles.get(event.data.name);
      if (profile) reapplyProfile(profile, event);
      else createProfile(state, event);
      noteChange(state.agenda, event.data.name, event);
      break;
    }
    case 'berth.profile.deleted':
      state.profiles.delete(event.data.name);
      dropFromAgenda(state.agenda, event.data.name);
      break;
    case 'berth.profile.resized': {
      const profile = state.profiles.get(event.data.profile);
      if (!profile) break;
      const size = sizeAfterResize(profile.size, event.data);
      if (!sameSize(size, profile.size)) profile.changes.push({ ...event.data, atMs: event.timeMs });
      setSize(profile, size, event.timeMs);
      break;
    }
    case 'berth.profile.advised': {
      const profile = state.profiles.get(event.data.profile);
      if (profile?.applied.sizing.mode === 'advise' && sameSize(profile.size, event.data.from)) {
        profile.advice = event.data;
      }
      break;
    }
    case 'berth.profile.advice-withdrawn': {
      const profile = state.profiles.get(event.data.profile);
      if (profile) profile.advice = undefined;
      break;
    }
  }
}
