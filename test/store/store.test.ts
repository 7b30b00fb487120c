import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { openLocalTable } from '../../lib/local/local-table.ts';
import { ScratchTable } from '../../lib/store/scratch-table.ts';
import { manifest, World } from '../support/world.ts';

describe.each(['dynalite', 'scratch'])('the table on %s', (name) => {
  let table: any;
  let close = async () => {};
  beforeAll(async () => {
    if (name === 'scratch') table = new ScratchTable();
    else ({ table, close } = await openLocalTable());
  });
  afterAll(() => close());

  it('writes only over the version read, and a retry does not fail against its own success', async () => {
    const item = (version: string) => ({ pk: 'p', sk: 's', version });
    const attempts = [
      ['a', undefined],
      ['a', undefined],
      ['b', undefined],
      ['b', 'stale'],
      ['b', 'a'],
      ['b', 'a'],
    ];
    const outcomes = [];
    for (const [version, expected] of attempts) outcomes.push(await table.put(item(version!), expected));
    expect(outcomes).toEqual([true, true, false, false, true, true]);
    expect(await table.get(item('any'))).toEqual(item('b'));
    expect([
      await table.delete(item(''), 'a'),
      await table.delete(item(''), 'b'),
      await table.delete(item(''), 'b'),
    ]).toEqual([false, true, true]);
    expect(await table.put(item('c'), 'b')).toBe(false);
  });

  it('lets one of 50 concurrent passes create', async () => {
    const world = new World({ table });
    await world.put(manifest('VPC', 'main', { cidrBlock: '10.0.0.0/16' }));
    await Promise.all(Array.from({ length: 50 }, () => world.pass('VPC/main')));
    await world.settle();
    expect([world.count('CreateVpc'), await world.unclean()]).toEqual([1, []]);
  });

  it('keeps conditions where a query can reach them, and refuses an item of a later format', async () => {
    const key = { pk: 'record#VPC.ec2.aws.crossplane.io/main', sk: 'record' };
    const item = await table.get(key);
    expect(item).toMatchObject({
      format: 1,
      sync: 'clean',
      conditions: [
        { type: 'Ready', status: 'True' },
        { type: 'Synced', status: 'True' },
      ],
    });
    await table.put({ ...item, format: 2, version: 'later' }, item.version);
    await expect(new World({ table }).get('VPC/main')).rejects.toThrow('has format 2');
  });
});
