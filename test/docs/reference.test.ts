import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { kinds } from '../../lib/kinds/registry.ts';
import { PAGES_FOLDER, referencePages } from '../../scripts/reference-pages.ts';
import { manifestsIn, World } from '../support/world.ts';

test('the reference pages are current', () => {
  const saved = readdirSync(PAGES_FOLDER).map((name) => [name, readFileSync(new URL(name, PAGES_FOLDER), 'utf8')]);
  expect(Object.fromEntries(saved), 'run `npm run docs`').toEqual(Object.fromEntries(referencePages(kinds)));
});

test("the pages' examples converge together, and delete with nothing left", async () => {
  const manifests = manifestsIn(...readdirSync('examples/kinds').map((name) => `examples/kinds/${name}`));
  expect(manifests.map(({ kind }) => kind)).toEqual(expect.arrayContaining(kinds.map(({ kind }) => kind)));
  const world = new World();
  await world.apply(manifests);
  expect(await world.unclean()).toEqual([]);
  await world.delete(...(await world.keys()));
  expect(await world.unclean()).toEqual([]);
  expect(world.live()).toEqual([]);
});

test('the page on adding a kind quotes the real one, and links to files that exist', () => {
  const page = readFileSync('docs/adding-a-kind.md', 'utf8');
  const source = readFileSync('lib/kinds/ec2/internet-gateway.ts', 'utf8');
  const snippets = [...page.matchAll(/```ts\n(.*?)```/gs)].map(([, snippet]) => snippet!);
  expect(snippets).not.toEqual([]);
  expect(snippets.filter((snippet) => !source.includes(snippet))).toEqual([]);
  const links = [...page.matchAll(/\]\(\.\.\/(.*?)\)/g)].map(([, path]) => path!);
  expect(links.filter((path) => !existsSync(path))).toEqual([]);
});
