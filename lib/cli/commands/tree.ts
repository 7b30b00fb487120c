import type { ResourceView } from '../../engine/view.ts';
import { isObject } from '../../model/json.ts';
import { type Key, shortKey } from '../../model/key.ts';
import { Refusal } from '../failure.ts';
import { table } from '../format.ts';
import { type AddCommand, attemptEach, type Session } from '../session.ts';
import { keyOf, parseTarget, targetOf } from '../targets.ts';

const HEADINGS = ['NAME', 'READY', 'SYNC', 'EXTERNAL-NAME', 'STATUS'];

export const addTree: AddCommand = (program, session) => {
  program
    .command('tree')
    .description('show a claim or composite, its children, and why any is not clean')
    .argument('<resource...>', 'KIND/NAME or KIND NAME')
    .action(async (words: string[]) => {
      const root = await session.client.call<ResourceView>('get', { target: parseTarget(words, session.namespace) });
      session.terminal.print(table([HEADINGS, ...(await rowsOf(root, '', '', session))]));
    });
};

/** A parent repeats its worst child's message, so that is shown once, as deep as the caller may read. */
function remarkOn({ status }: ResourceView, shownBelow: ResourceView[]): string {
  const messageOf = (each: ResourceView['status']): string =>
    each.conditions.find(({ type }) => type === 'Synced')?.message ?? '';
  const message = messageOf(status);
  const repeats = shownBelow.some((child) => messageOf(child.status) && message.includes(messageOf(child.status)));
  const reason = status.sync === 'clean' ? '' : status.conditions.find(({ type }) => type === 'Synced')?.reason;
  const { compositionRevision: revision } = status;
  const isInnermost = !shownBelow.some(
    (child) =>
      isObject(revision) &&
      isObject(child.status.compositionRevision) &&
      child.status.compositionRevision.name === revision.name,
  );
  const inForce = isObject(revision) && isInnermost && `(revision ${revision.number} of ${revision.composition})`;
  return [[reason, !repeats && message].filter(Boolean).join(': '), inForce].filter(Boolean).join(' ');
}

async function rowsOf(resource: ResourceView, branch: string, trunk: string, session: Session): Promise<string[][]> {
  const { children: listed, conditions, sync, externalName = '-' } = resource.status;
  const keys: Key[] = Array.isArray(listed) ? listed.map(String) : [];
  const children = await attemptEach(keys, (key) =>
    session.client.call<ResourceView>('get', { target: targetOf(key) }),
  );
  const readable = children.filter((child): child is ResourceView => !(child instanceof Refusal));
  const ready = conditions.find(({ type }) => type === 'Ready')?.status ?? '-';
  const rows = [[branch + shortKey(keyOf(resource)), ready, sync, externalName, remarkOn(resource, readable)]];
  for (const [at, child] of children.entries()) {
    const [fork, line] = at === children.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    if (child instanceof Refusal) {
      const why = { 403: 'outside your grant', 404: 'not stored' }[child.status] ?? child.message;
      rows.push([trunk + fork + shortKey(keys[at] ?? ''), '-', '-', '-', why]);
    } else rows.push(...(await rowsOf(child, trunk + fork, trunk + line, session)));
  }
  return rows;
}
