// The scripted agent. It reads its scripts from, and saves its briefs to, a folder outside the repository ($BACKSTAGE).
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { temporaryFolder } from './git.ts';
import { quoted, type Script } from './scripts.ts';

const AGENT = `
part=$HANDOFF_ROLE-$HANDOFF_ITEM
RUN=1
while [ -e "$BACKSTAGE/briefs/$part@$RUN" ]; do RUN=$((RUN + 1)); done
cat > "$BACKSTAGE/briefs/$part@$RUN"
for script in "$BACKSTAGE/scripts/$part" "$BACKSTAGE/scripts/$HANDOFF_ROLE-"; do
  if [ -e "$script" ]; then . "$script"; exit; fi
done
echo "The test gave no script for $part." >&2
exit 127
`;

/** Tries `check` until it stops throwing. */
export const eventually = <T>(check: () => T | Promise<T>) =>
  vi.waitFor(check, { timeout: 45_000, interval: 40 });

export function makeScriptedAgent() {
  const folder = temporaryFolder();
  for (const part of ['briefs', 'scripts', 'cues']) mkdirSync(join(folder, part));
  const shell = (script: Script) => `BACKSTAGE=${quoted(folder)}; ${script}`;
  writeFileSync(join(folder, 'agent.sh'), shell(AGENT));

  return {
    backstage: folder,
    agentCommand: `sh ${quoted(join(folder, 'agent.sh'))}`,

    /** Wraps a script as a standalone command, for a gate, a check or `setup`. */
    shell,

    /** Sets what the agent does for an item from now on. With null for `item`, for any item that has no script. */
    script(item: string | null, script: Script, role = 'work'): void {
      writeFileSync(join(folder, 'scripts', `${role}-${item ?? ''}`), `${script}\n`);
    },

    /** Each brief that the agent got for an item, in order. */
    briefs(item: string | null, role = 'work'): string[] {
      const prefix = `${role}-${item ?? ''}@`;
      const runs = readdirSync(join(folder, 'briefs')).filter((name) => name.startsWith(prefix));
      return runs.map((_, index) => readFileSync(join(folder, 'briefs', `${prefix}${index + 1}`), 'utf8'));
    },

    /** Lets every script that `waitsFor(name)` go on. */
    cue: (name: string): void => writeFileSync(join(folder, 'cues', name), ''),

    /** Waits until a script has reached `waitsFor(name)`. */
    untilAwaited: (name: string) =>
      eventually(() => {
        if (!existsSync(join(folder, 'cues', `${name}.awaited`)))
          throw new Error(`No script waits for "${name}".`);
      }),
  };
}
