import { expect, test } from 'vitest';
import { LabelSelectorError, matchesLabels, parseLabelSelector } from '../../lib/manifest/labels.ts';

const labels = { env: 'prod', 'example.org/team': 'a', blank: '' };

test.each([
  ['', true],
  ['env=prod', true],
  [' env == prod , example.org/team ', true],
  ['env=dev', false],
  ['env!=dev', true],
  ['env!=prod', false],
  ['tier!=web', true],
  ['env in (dev, prod),!tier', true],
  ['env in(dev,test)', false],
  ['env notin (dev,prod)', false],
  ['tier notin (web)', true],
  ['!env', false],
  ['blank=', true],
  ['tier=', false],
  ['constructor', false],
])('%j matches: %s', (selector, matches) => expect(matchesLabels(parseLabelSelector(selector), labels)).toBe(matches));

test.each([
  ['env=prod,', /comma/],
  ['=prod', /"" is not a label key/],
  ['Example.org/a', /not a label key/],
  ['env=a b', /"a b" is not a label value/],
  ['env===a', /not a label value/],
  ['env in ()', /at least one value/],
  ['env in (a,b', /write key=value/],
  ['env prod', /write key=value/],
  ['!env=a', /write key=value/],
])('%j is refused', (selector, message) => {
  expect(() => parseLabelSelector(selector)).toThrow(LabelSelectorError);
  expect(() => parseLabelSelector(selector)).toThrow(message);
});
