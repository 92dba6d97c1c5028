// The scripted model: it reads the files that a commit changes, makes upstream's change, runs the tests, and stops.

const REFUSAL = /^## Why the last attempt did not land\n+(`{3,}).*\n([\s\S]*?)\n\1$/m;

const turn = (name, input) => ({ calls: [{ name, arguments: input }] });

/** Calls `note(id, text)` for each refusal that reaches a brief, and for each tool call that fails. */
export function upstreamAuthor(commits, note) {
  const edited = new Set();
  const scripts = new Map();

  function scriptOf({ id, title, reads, edits }, brief) {
    const refusal = REFUSAL.exec(brief)?.[2];
    if (refusal) note(id, `Refused: ${refusal}`);
    const stop = turn('stop', { summary: title });
    // A later pass starts from the work that was kept, and upstream has nothing to add to it.
    if (edited.has(id)) return [stop];
    edited.add(id);
    const reading = reads.map((path) => ({ name: 'cat', arguments: { path } }));
    return [...(reads.length > 0 ? [{ calls: reading }] : []), { calls: edits }, turn('test', {}), stop];
  }

  return ({ tools, brief, turn: turns, results }) => {
    const commit = commits.find(({ id }) => brief.includes(`## Item ${id}:`));
    if (tools.includes('review')) return turn('review', { approve: true, reasons: 'Upstream took it.' });
    if (!commit || !tools.includes('ask')) return { text: 'This model only replays commits.' };
    if (turns === 0) scripts.set(commit.id, scriptOf(commit, brief));
    for (const result of results) if (result.startsWith('Error')) note(commit.id, `Tool: ${result}`);
    return scripts.get(commit.id)[turns] ?? { text: 'The commit has no more changes.' };
  };
}
