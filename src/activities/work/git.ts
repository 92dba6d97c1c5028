// Git for the agent of a work pass, carried out in the engine's repository.
import type { GitActions } from '../../agents/pass/agent.ts';
import type { ItemInput } from '../../loop/jobs/inputs.ts';
import type { Work } from '../../loop/schema/loop.ts';
import { branchOf } from '../../loop/state/names.ts';
import { commitTree, keepOnRef, pickTrees } from '../../repo/commits.ts';
import { changedFiles, patchOf, pathsOf } from '../../repo/diff.ts';
import { git } from '../../repo/git/run.ts';
import { pushLanded } from '../../repo/owner/accept.ts';
import { readRef, TIP } from '../../repo/refs.ts';
import { succeeded } from '../../sandbox/shell.ts';
import { sanitize } from '../../verify/workbench/sanitize.ts';
import type { Workbench } from '../../verify/workbench/workbench.ts';
import type { Pass } from '../runtime/pass.ts';

const COMMITS_SHOWN = 20;
const FILES_SHOWN = 500;

type Change = {
  /** The workspace as it is now, as one commit on the item's base. */
  save(subject?: string): Promise<Work>;
  rebase(base: string): void;
};

export function gitFor(pass: Pass, input: ItemInput, bench: Workbench, { save, rebase }: Change): GitActions {
  const { repo, settings } = pass;
  const landed = async () => (await readRef(repo, TIP)) ?? input.tip;

  async function push() {
    const branch = branchOf(input.name);
    const remote = await pushLanded(repo, branch, await landed());
    return `Pushed what has landed on ${branch} to ${remote}. This item follows only once it has landed too.`;
  }

  return {
    async diff(shows, maxBytes) {
      const { base, commit } = await save();
      const changes = (await changedFiles(repo, base, commit)).slice(0, FILES_SHOWN);
      const paths = pathsOf(changes).filter(shows);
      return (await patchOf(repo, base, commit, { paths, maxBytes })) || 'Nothing has changed.';
    },
    async log(path) {
      const from = [`--glob=refs/handoff/steps/${input.item.id}/*`, (await save()).base];
      const how = ['--format=%h %as %s', '--date-order', `--max-count=${COMMITS_SHOWN}`];
      return (await git(repo, ['log', ...how, ...from, '--', ...(path ? [path] : [])])).text || 'No commit.';
    },
    async commit(message) {
      const { commit } = await save(sanitize(pass, message, 200));
      await keepOnRef(repo, ['steps', input.item.id, commit], commit);
      return `Saved. To get these files back, run: git checkout ${commit.slice(0, 12)} -- .`;
    },
    async merge() {
      const [work, tip] = [await save(), await landed()];
      if (tip === work.base) return 'Nothing new has landed.';
      const { tree, conflicts } = await pickTrees(repo, tip, work.commit);
      const commit = await commitTree(repo, { tree, parents: [tip], message: 'Merge what has landed' });
      // Rebase before set-up: a pause can interrupt set-up, and the checkpoint must then have the new base.
      rebase(tip);
      await bench.moveTo({ commit, setup: input.checks.setup });
      await bench.workspace.stageOn(tip);
      return [
        'Merged what has landed.',
        conflicts.length > 0 && `Resolve the conflict markers in: ${conflicts.join(', ')}`,
        bench.setup && !succeeded(bench.setup) && `Set-up (${input.checks.setup}) now fails.`,
      ]
        .filter(Boolean)
        .join('\n');
    },
    push: settings.agent.push ? push : undefined,
  };
}
