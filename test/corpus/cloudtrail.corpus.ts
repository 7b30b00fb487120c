import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readEvent } from '../../lib/triggers/event-hints.ts';

const folder = join(process.env.TRUEUP_CORPUS!, 'cloudtrail');

const IDS = {
  'create-volume.json': ['snap-37beda4c', 'vol-97c02b3e'],
  'delete-transit-gateway-vpc-attachment.json': [
    'tgw-008fe7d47ebe2dbeb',
    'tgw-attach-0814a77755bf02f0e',
    'vpc-0e2a18296548d753e',
  ],
  'instance-state.json': ['i-a2d74f12'],
  'run-instances.json': ['i-784cdacd', 'i-7b4cdace', 'sg-bd2d87d9', 'subnet-5f7a3106', 'vpc-1b4a1b7e'],
};

it.each(readdirSync(folder))('%s names its resources, and nothing that is not in it', (file) => {
  const text = readFileSync(join(folder, file), 'utf8');
  const hint = readEvent(JSON.parse(text))!;
  const ids = hint.names.map(({ id }) => id);
  expect(hint).toMatchObject({ account: '123456789012', service: 'ec2' });
  expect(ids).toEqual(expect.arrayContaining(IDS[file]));
  expect(ids.filter((id) => !text.includes(id) || /operator|admin|UserRole/.test(id))).toEqual([]);
});
