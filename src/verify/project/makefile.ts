/** Variables that say how to build. They change with honest work, and cannot leave a test out. */
const BUILD_VARIABLE = /FLAGS$|LIBS?$|^(CC|CXX|AR|LD|RM)$|VERSION|^(SRCS?|SOURCES?|OBJS?|OBJECTS|HEADERS)$/;
const COMPILES = /\$[<^*+]|\$[({](CC|CXX|LINK|COMPILE|MAKE)|\s-o\s|mkdir -p \$@/;
const ASSIGNMENT = /^(?:export |override )?([\w.]+)[ \t]*[:+?!]*=(.*)$/;
const SWITCHES =
  /^\.IGNORE\b.*|^\.ONESHELL\b|^(SHELL|\.SHELLFLAGS)\b(?!.*\b(ba)?sh\s*$).*|^MAKEFLAGS.*\s(-[inqt]\b|--(ignore|dry|just)).*|-DNDEBUG|-Dassert\b/gm;

function readMakefile(text: string) {
  const rules = new Map<string, { needs: string[]; recipe: string[] }>();
  const variables = new Map<string, string>();
  let open: string[] = [];
  for (const line of text.replace(/\\\n\s*/g, ' ').split('\n')) {
    const [, variable, value] = ASSIGNMENT.exec(line) ?? [];
    const [, targets, needs = '', inline] = /^([^\t#:][^:]*)::?([^;#]*)(?:;(.*))?/.exec(line) ?? [];
    if (variable) variables.set(variable, `${variables.get(variable) ?? ''} ${value}`);
    else if (targets) open = targets.trim().split(/\s+/);
    for (const target of open) {
      const rule = rules.get(target) ?? { needs: [], recipe: [] };
      rules.set(target, rule);
      if (line.startsWith('\t')) rule.recipe.push(line.trim());
      else if (targets && !variable) {
        rule.needs.push(...(needs.match(/\S+/g) ?? []));
        if (inline) rule.recipe.push(inline);
      }
    }
  }
  return { rules, variables };
}

/** The rules that `make <targets>` runs as steps, not to build a file, with their variables and any global switches. */
export function makeDefinitions(text: string, targets: string[]): { name: string; text: string }[] {
  const { rules, variables } = readMakefile(text);
  const phony = new Set(rules.get('.PHONY')?.needs);
  const first =
    variables.get('.DEFAULT_GOAL')?.trim() ?? [...rules.keys()].find((target) => !/^[.%]/.test(target));
  const reached = new Set(targets.length > 0 ? targets : first ? [first] : []);
  const definitions = [];
  for (const target of reached) {
    const rule = rules.get(target);
    if (!rule) continue;
    const isStep = (need: string) =>
      phony.has(need) || (/^[\w-]+$/.test(need) && !/\$@|-o /.test(rules.get(need)?.recipe.join() ?? '-o '));
    for (const need of rule.needs.filter(isStep)) reached.add(need);
    definitions.push({ name: `target "${target}"`, text: [rule.needs.join(' '), ...rule.recipe].join('\n') });
  }
  if (definitions.length === 0) return [];
  const used = new Set(
    definitions.flatMap((rule) => [...rule.text.matchAll(/\$[({](\w+)/g)].map(([, name = '']) => name)),
  );
  for (const name of used) {
    const value = variables.get(name);
    if (value && !BUILD_VARIABLE.test(name)) definitions.push({ name: `variable ${name}`, text: value });
  }
  const switches = text.match(SWITCHES);
  const forged = [...rules].flatMap(([target, { recipe }]) => {
    const commands = recipe.join('\n');
    const isForged = /test|%/.test(target) && commands.includes('$@') && !COMPILES.test(commands);
    return isForged ? `${target}: ${commands}` : [];
  });
  return [
    ...definitions,
    { name: 'switches', text: switches?.join('\n') ?? '' },
    { name: 'rules that make a test from no source', text: forged.join('\n') },
  ];
}
