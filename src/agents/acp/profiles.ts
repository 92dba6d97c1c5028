// What differs between the agent programs. The protocol is the same for all.
import type { AgentSettings } from '../../loop/settings.ts';
import { claude } from './profiles/claude.ts';
import { codex } from './profiles/codex.ts';
import { gemini } from './profiles/gemini.ts';
import { opencode } from './profiles/opencode.ts';
import type { Profile } from './profiles/profile.ts';

/** In the order in which one is chosen by default. */
export const PROFILES: Record<string, Profile> = { claude, codex, gemini, opencode };

export const profileOf = ({ kind }: AgentSettings): Profile | undefined => kind && PROFILES[kind];

export const speaksAcp = (settings: AgentSettings): boolean =>
  settings.kind === 'acp' || profileOf(settings) !== undefined;
