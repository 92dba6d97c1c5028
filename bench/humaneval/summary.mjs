import { table } from '../shared/table.mjs';

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const percent = (share) => `${(100 * share).toFixed(1)}%`;

function figures(results) {
  const passing = results.filter(({ passed }) => passed);
  const landed = results.filter(({ landed }) => landed);
  const covered = passing.flatMap(({ coverage }) => coverage ?? []);
  const tokens = (kind) => Math.round(mean(results.map(({ usage }) => usage[`${kind}Tokens`])));
  return {
    'Pass@1': `${passing.length} of ${results.length} (${percent(passing.length / results.length)})`,
    'Landed (of them, passing)':
      'landed' in results[0] ? `${landed.length} (${landed.filter(({ passed }) => passed).length})` : '',
    Coverage: covered.length > 0 ? percent(mean(covered)) : '',
    Commands: mean(results.map(({ commands }) => commands.length)).toFixed(1),
    'Tokens in (cached)': `${tokens('input')} (${tokens('cached')})`,
    'Tokens out': tokens('output'),
  };
}

/** A Markdown table, with a row for each task and way. Commands and tokens are means for a problem. */
export function summary(groups) {
  const rows = groups.map(({ task, way, results }) => ({ Task: task, Way: way, ...figures(results) }));
  return table(Object.keys(rows[0]), rows.map(Object.values));
}
