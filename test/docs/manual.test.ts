import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ROUTES } from '../../lib/api/routes.ts';
import { addRehearse } from '../../lib/local/commands/rehearse.ts';
import { REASONS } from '../../lib/model/status.ts';
import { user, vpc } from '../api/served.ts';
import { shell, yaml } from '../cli/shell.ts';

const read = (path: string) => readFileSync(path, 'utf8');

test('the runbook has one entry for each reason that is not clean, under its sync state', () => {
  const entries = read('docs/runbook.md')
    .split(/^## /m)
    .flatMap((section) =>
      [...section.matchAll(/^### (\w+)\n\n[^#]/gm)].map(([, reason]) => [reason, section.split(':')[0]!.toLowerCase()]),
    );
  expect(entries.sort()).toEqual(
    Object.entries(REASONS)
      .filter(([, sync]) => sync !== 'clean')
      .sort(),
  );
});

test('the API page names every route', () => {
  const page = read('docs/api.md');
  const endings = ROUTES.filter(({ namespaced }) => !namespaced).map(({ path }) => path.slice(path.lastIndexOf('/')));
  expect(endings.filter((ending) => !page.includes(`${ending}\``))).toEqual([]);
});

test('links between pages lead to a file, and to a heading in it', () => {
  const anchorsOf = (path: string) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title!
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const pages = readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? [`docs/${name}`] : []));
  const links = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, file, anchor]) => ({
      page,
      target: file ? join(dirname(page), file) : page,
      anchor,
    })),
  );
  expect(links).not.toEqual([]);
  expect(
    links.filter(({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))),
  ).toEqual([]);
});

test("the CI example's commands review a change, and then carry it out", async () => {
  const { jobs } = parse(read('examples/ci/github-actions.yaml'));
  const { world, run, write } = await shell([addRehearse]);
  async function runJob({ steps }) {
    let output = '';
    for (const step of steps.filter((each) => each.run?.startsWith('trueup '))) {
      const [, words, tolerated = '0'] = /^trueup (.*?)(?: \|\| \[ \$\? -eq (\d) \])?$/.exec(step.run)!;
      const { code, out, err } = await run(words!.replace('manifests', '~/manifests'));
      expect([0, Number(tolerated)], err).toContain(code);
      output += out;
    }
    return output;
  }
  write('manifests/all.yaml', yaml(vpc('main'), user('ann')));
  await runJob(jobs.deploy);
  write('manifests/all.yaml', yaml(vpc('main')));
  expect(await runJob(jobs.review)).toMatch(/Built 1 resource.*- DELETE {2}User\/ann/s);
  expect(world.live('user')).toHaveLength(1);
  await runJob(jobs.deploy);
  expect(world.live().map(({ type }) => type)).toEqual(['vpc']);
});
