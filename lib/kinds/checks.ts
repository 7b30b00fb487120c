import type { Path, Problem } from '../model/problem.ts';

/** Whether a field is given, or will be by a reference. */
type Has = (path: string) => boolean;

/** For the members of one item of a list. */
export function givenIn(item: object): Has {
  const given = Object.entries(item).flatMap(([name, value]) => (value === undefined ? [] : [name]));
  return (name) => [name, `${name}Ref`, `${name}Selector`].some((each) => given.includes(each));
}

export function atMostOneOf(has: Has, paths: readonly string[]): Problem[] {
  const [first, second] = paths.filter(has);
  return second ? [{ path: second.split('.'), message: `cannot be given together with ${first}: keep one` }] : [];
}

export function exactlyOneOf(has: Has, paths: readonly string[]): Problem[] {
  if (paths.some(has)) return atMostOneOf(has, paths);
  return [{ path: [], message: `needs ${paths.length > 1 ? 'one of ' : ''}${paths.join(', ')}` }];
}

export function needs(has: Has, path: string, other: string): Problem[] {
  return has(path) && !has(other) ? [{ path: path.split('.'), message: `needs ${other} as well` }] : [];
}

export function inside(path: Path, problems: Problem[]): Problem[] {
  return problems.map((problem) => ({ ...problem, path: [...path, ...problem.path] }));
}
