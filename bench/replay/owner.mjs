// The scripted owner, who trusts upstream: it gives permission one change at a time, and never waives a gate.

/** Answers each question as it parks, until the loop is delivered or the script has no answer to a question. */
export async function runAsOwner(loop, note) {
  await loop.start();
  for (;;) {
    const status = await loop.status();
    const question = status.questions.find(({ answer }) => answer === null);
    if (!question) return status;
    const item = status.items.find(({ id }) => id === question.item);
    const reply = replyTo(question, item, loop.name);
    note(item?.id ?? 'the base', `Parked: ${question.text}`);
    note(item?.id ?? 'the base', `Owner: ${reply?.says ?? 'has no answer'}`);
    if (!reply) return status;
    for (const command of reply.commands) await loop.run(command);
    await loop.watch();
  }
}

function replyTo({ id, topic }, item, name) {
  if (topic === 'leave') return { says: 'approves', commands: [['answer', name, id, '--approve']] };
  // The kind was a guess from the diff. A chore must still pass every gate and sign-off rule.
  if (topic === 'stuck' && item.failure?.cause === 'refused' && item.kind !== 'chore') {
    return { says: 'makes it a chore', commands: [['item', 'edit', name, item.id, '--kind', 'chore']] };
  }
  return null;
}
