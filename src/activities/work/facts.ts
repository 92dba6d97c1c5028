// The facts that a work pass is told, and those that it leaves.
import type { WorkReport } from '../../agents/roles/work.ts';
import type { ItemInput } from '../../loop/jobs/inputs.ts';
import type { Charter, Note } from '../../loop/schema/texts.ts';
import { factsIn, factsNamed, standingFacts, wrongFactsOf } from '../../loop/state/facts.ts';
import { readerOf } from '../../repo/records/texts.ts';
import type { Repository } from '../../repo/repository.ts';

const MOST_WITHDRAWN = 20;

/** `earlier` is the note of the item's last pass. */
export async function readFacts(repo: Repository, input: ItemInput, charter: Charter, earlier?: Note) {
  const { groundwork, neighbours, item } = input;
  const read = await readerOf(
    repo,
    [...groundwork, ...neighbours].map(({ note }) => note),
  );
  // What an attempt believed is in doubt once the attempt is rejected.
  const isRejected = item.latest.failed || item.latest.rejected !== undefined;
  const own = isRejected
    ? { facts: [], wrong: [], noticed: [] }
    : { facts: earlier?.facts ?? [], wrong: item.latest.wrongFacts ?? [], noticed: earlier?.noticed ?? [] };
  const wrong = wrongFactsOf(charter, [...input.wrongFacts, ...own.wrong]);
  const dependencies = groundwork.map((done) => {
    const note = read(done.note);
    return { ...done, note: { ...note, facts: standingFacts(note.facts, wrong) } };
  });
  const learnt = neighbours.flatMap(({ note }) => read(note).facts);
  const facts = standingFacts([...own.facts, ...charter.facts, ...learnt], wrong);

  function after({ facts: added = [], wrongFacts = [], noticed = [] }: WorkReport) {
    const known = [...facts, ...dependencies.flatMap(({ kind, note }) => factsIn(kind, note))];
    const others = known.filter((fact) => !added.includes(fact));
    const withdrawn = [...own.wrong, ...factsNamed(wrongFacts, others)].slice(-MOST_WITHDRAWN);
    return {
      facts: standingFacts([...own.facts, ...added], withdrawn),
      noticed: [...own.noticed, ...noticed],
      wrongFacts: withdrawn.length > 0 ? withdrawn : undefined,
    };
  }
  return { dependencies, facts, after };
}
