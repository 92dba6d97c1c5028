import { block, line } from '../views/lines.ts';
import { red } from '../views/text.ts';
import { handoff } from './program.ts';
import { warn } from './terminal/output.ts';

function fail(error: unknown): void {
  // Not `instanceof UserError`: the bundled entry has its own copy of that class.
  const expected = error instanceof Error && (error.name === 'UserError' || 'syscall' in error);
  const message = error instanceof Error ? error.message : String(error);
  const trace = error instanceof Error && process.env.HANDOFF_DEBUG ? error.stack : null;
  const advice =
    expected || trace ? '' : '\nThat was unexpected. Set HANDOFF_DEBUG=1 to see where it happened.';
  const [first, ...rest] = block(`${trace ?? message}${advice}`, '');
  warn([line(red('error: '), ...(first ? [...first.lead, ...first.body] : [])), ...rest]);
  process.exitCode = 1;
}

process.once('uncaughtException', (error) => {
  fail(error);
  process.exit();
});

// Let the process end on its own: `process.exit` would cut a large output short.
handoff().parseAsync().catch(fail);
