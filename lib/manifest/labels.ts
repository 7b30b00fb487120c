import { quote } from './wording.ts';

/** As in a Kubernetes `matchExpressions` entry. `a=b` is `In` with one value. */
export interface LabelRequirement {
  key: string;
  operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  values?: readonly string[];
}

export class LabelSelectorError extends Error {
  override readonly name = 'LabelSelectorError';
}

const NAME = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;
const PREFIX = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const NAME_RULE = 'up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

export function isLabelKey(key: string): boolean {
  const slash = key.indexOf('/');
  return NAME.test(key.slice(slash + 1)) && (slash === -1 || (slash <= 253 && PREFIX.test(key.slice(0, slash))));
}

export function isLabelValue(value: string): boolean {
  return value === '' || NAME.test(value);
}

/** Reads kubectl's `-l` syntax. Empty text selects everything. Throws a LabelSelectorError. */
export function parseLabelSelector(text: string): LabelRequirement[] {
  if (text.trim() === '') return [];
  return termsOf(text).map((term) => {
    const requirement = parseTerm(term.trim());
    if (!isLabelKey(requirement.key)) {
      throw invalid(term, `${quote(requirement.key)} is not a label key (an optional "domain/", then ${NAME_RULE})`);
    }
    const bad = requirement.values?.find((value) => !isLabelValue(value));
    if (bad !== undefined) throw invalid(term, `${quote(bad)} is not a label value (${NAME_RULE})`);
    return requirement;
  });
}

/** As in Kubernetes, `!=` and `notin` also match where the label is missing. */
export function matchesLabels(
  requirements: readonly LabelRequirement[],
  labels: Readonly<Record<string, string | undefined>> = {},
): boolean {
  return requirements.every(({ key, operator, values = [] }) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    if (operator === 'Exists' || operator === 'DoesNotExist') return (value !== undefined) === (operator === 'Exists');
    return (value !== undefined && values.includes(value)) === (operator === 'In');
  });
}

/** Splits at the commas that are outside parentheses. */
function termsOf(text: string): string[] {
  const terms: string[] = [];
  let inSet = false;
  for (const piece of text.split(',')) {
    terms.push(inSet ? `${terms.pop()},${piece}` : piece);
    inSet = (inSet || piece.includes('(')) && !piece.includes(')');
  }
  return terms;
}

function parseTerm(term: string): LabelRequirement {
  if (term === '') throw new LabelSelectorError('invalid label selector: a comma has no requirement beside it');
  const [, not, key = '', rest = ''] = /^(!?)\s*([^\s=!(),]*)\s*(.*)$/s.exec(term) ?? [];
  if (rest === '') return { key, operator: not ? 'DoesNotExist' : 'Exists' };
  const [, sign, value = ''] = /^(==|=|!=)\s*(.*)$/s.exec(rest) ?? [];
  if (sign && !not) return { key, operator: sign === '!=' ? 'NotIn' : 'In', values: [value] };
  const [, word, set = ''] = /^(in|notin)\s*\(([^()]*)\)$/.exec(rest) ?? [];
  if (!word || not) throw invalid(term, 'write key=value, key!=value, key in (a,b), key notin (a,b), key or !key');
  if (set.trim() === '') throw invalid(term, `"${word}" needs at least one value`);
  return { key, operator: word === 'in' ? 'In' : 'NotIn', values: set.split(',').map((item) => item.trim()) };
}

function invalid(term: string, reason: string): LabelSelectorError {
  return new LabelSelectorError(`invalid label selector ${quote(term.trim())}: ${reason}`);
}
