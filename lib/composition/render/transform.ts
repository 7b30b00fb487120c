import { quote } from '../../manifest/wording.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import type { MatchTransform, MathTransform, Transform } from '../schema/transform.ts';
import { type Budget, checkLength } from './budget.ts';
import { convert, exact } from './convert.ts';
import { RenderFailure, typeName, within } from './failure.ts';
import { search, transformString } from './string-transform.ts';

export function applyTransforms(input: Json, transforms: readonly Transform[], budget: Budget): Json {
  return transforms.reduce(
    (value, transform, index) =>
      within(`transforms[${index}] (${transform.type})`, () => {
        // The copy charges for the input, and refuses one that is nested too deep to print.
        const output = applyTransform(budget.copy(value), transform, budget);
        if (typeof output === 'string') checkLength(output.length);
        return output;
      }),
    input,
  );
}

function applyTransform(input: Json, transform: Transform, budget: Budget): Json {
  switch (transform.type) {
    case 'map':
      return lookUp(stringInput(input), transform.map);
    case 'match':
      return match(input, transform.match, budget);
    case 'math':
      return calculate(input, transform.math);
    case 'string':
      return transformString(input, transform.string, budget);
    case 'convert':
      return convert(input, transform.convert);
  }
}

function stringInput(input: Json): string {
  if (typeof input === 'string') return input;
  throw new RenderFailure(`needs a string, but got ${typeName(input)}; put a convert transform before it`);
}

function lookUp(key: string, map: JsonObject): Json {
  if (Object.hasOwn(map, key)) return map[key] ?? null;
  const keys = Object.keys(map);
  const known = keys.slice(0, 10).map(quote).join(', ') + (keys.length > 10 ? ', …' : '');
  throw new RenderFailure(`${quote(key)} is not among the map's keys (${known})`);
}

function match(input: Json, { patterns, fallbackTo, fallbackValue }: MatchTransform, budget: Budget): Json {
  budget.spend(patterns.length);
  const found = patterns.find((pattern) =>
    pattern.type === 'regexp'
      ? search(pattern.regexp, stringInput(input), 0, budget) !== undefined
      : pattern.literal === stringInput(input),
  );
  if (found) return found.result ?? null;
  return fallbackTo === 'Input' ? input : (fallbackValue ?? null);
}

function calculate(input: Json, math: MathTransform): number {
  if (typeof input !== 'number') throw new RenderFailure(`needs a number, but got ${typeName(input)}`);
  if (math.type === 'ClampMin') return Math.max(input, math.clampMin);
  if (math.type === 'ClampMax') return Math.min(input, math.clampMax);
  const product = input * math.multiply;
  return Number.isInteger(product) ? exact(product) : product;
}
