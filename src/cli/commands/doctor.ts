import { diagnose } from '../../client/doctor/checks.ts';
import { table } from '../../views/lines.ts';
import { green, red, yellow } from '../../views/text.ts';
import { print, showProgress } from '../terminal/output.ts';
import { mayInstall } from '../terminal/prompts.ts';

export async function doctor({ yes }: { yes?: true }) {
  const checks = await diagnose(process.cwd(), showProgress, mayInstall(yes));
  if (checks.some(({ ok }) => !ok)) process.exitCode = 1;
  const rows = checks.flatMap(({ name, ok, detail, fix }) => [
    [ok ? green('ok') : red('FAIL'), name, detail],
    ...(fix?.split('\n') ?? []).map((advice) => ['', '', yellow(advice)]),
  ]);
  print(table(rows, ''));
}
