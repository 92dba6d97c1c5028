// What a scripted `command` agent does in a pass. Each is a few lines of shell, run in the workspace; any string of
// shell will do as well. $BACKSTAGE is a folder outside the repository that the test and its scripts share.

export type Script = string;

export const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** One after another, in one pass. */
export const steps = (...scripts: Script[]): Script => scripts.join('\n');

/** One for each time that the agent is run, restarts included. The last is repeated. */
export function passes(...scripts: Script[]): Script {
  const cases = scripts.map(
    (script, index) => `${index === scripts.length - 1 ? '*' : index + 1})\n${script}\n;;`,
  );
  return `case $RUN in\n${cases.join('\n')}\nesac`;
}

export const writes = (path: string, content = `${path}\n`): Script =>
  `mkdir -p "$(dirname ${quoted(path)})"; printf %s ${quoted(content)} > ${quoted(path)}`;

export const deletes = (path: string): Script => `rm -rf ${quoted(path)}`;

/** Turns the default gate red. */
export const breaks = (): Script => writes('broken');
export const mends = (): Script => deletes('broken');

export const says = (text: string): Script => `printf '%s\\n' ${quoted(text)}`;

export const reports = (report: object): Script =>
  `printf %s ${quoted(JSON.stringify(report))} > "$HANDOFF_REPORT"`;

export const done = (summary: string, rest = {}): Script => reports({ outcome: 'done', summary, ...rest });
export const more = (summary = 'There is more to do.'): Script => reports({ outcome: 'more', summary });

/** `rest` may hold `options`, or a `grant`. */
export const asks = (question: string, rest = {}): Script => reports({ outcome: 'ask', question, ...rest });

export const fails = (stderr = 'The agent failed.', code = 1): Script => `${says(stderr)} >&2; exit ${code}`;

export const sleeps = (seconds: number): Script => `sleep ${seconds}`;

/** Blocks until the test calls `project.cue(name)`, or a script runs `cues(name)`. Gates can use it too. */
export const waitsFor = (name: string): Script =>
  `: > "$BACKSTAGE"/cues/${quoted(name)}.awaited; until [ -e "$BACKSTAGE"/cues/${quoted(name)} ]; do sleep 0.1; done`;

export const cues = (name: string): Script => `: > "$BACKSTAGE"/cues/${quoted(name)}`;
