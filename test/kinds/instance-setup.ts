import { awsError } from '../../lib/local/sandbox/index.ts';
import { manifest, type World } from '../support/world.ts';

export const WEB = 'Instance/web';

export function web(forProvider: object = {}, more: object = {}) {
  return manifest(
    'Instance',
    'web',
    { imageId: 'ami-0dc2d3e4c0f9ebd18', instanceType: 't2.medium', ...forProvider },
    more,
  );
}

export function ec2(world: World, action: string, input: object = {}): Promise<any> {
  return world.sandbox.call('ec2', action, input as never);
}

/** The instances that have not ended, as AWS has them. */
export async function instancesIn(world: World): Promise<any[]> {
  const { Reservations } = await ec2(world, 'DescribeInstances');
  return Reservations.flatMap((each) => each.Instances).filter((each) => each.State.Name !== 'terminated');
}

export async function attributeOf(world: World, Attribute: string): Promise<any> {
  return ec2(world, 'DescribeInstanceAttribute', { InstanceId: await world.id(WEB), Attribute });
}

/** AWS refuses the action while `when` holds. Returns what ends that. */
export function refuse(world: World, action: string, code: string, when: () => unknown = () => true): () => void {
  return world.sandbox.intercept(async (call, next) => {
    if (call.action === action && (await when())) throw awsError(code, 'Refused for the test.');
    return next();
  });
}
