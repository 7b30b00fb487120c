import { EC2 } from '@aws-sdk/client-ec2';
import { createSandbox } from '../../lib/local/sandbox/index.ts';

export const IMAGE = { ImageId: 'ami-0123456789abcdef0', InstanceType: 't3.small', MinCount: 1, MaxCount: 1 } as const;

export function setUp(options = {}, clientOptions = {}) {
  const time = { now: 1_700_000_000_000 };
  const sandbox = createSandbox({ clock: () => time.now, ...options });
  const client = (region = 'us-east-1', identity = {}) =>
    sandbox.attach(new EC2({ region, maxAttempts: 1, ...clientOptions }), identity);
  const live = (type) => sandbox.inventory().filter((item) => item.type === type && item.live);
  return { sandbox, time, client, live, ec2: client() };
}

export const codeOf = (call) =>
  call.then(
    () => 'accepted',
    (error) => error.name,
  );

export async function network(ec2, range = '10.0') {
  const { VpcId } = (await ec2.createVpc({ CidrBlock: `${range}.0.0/16` })).Vpc;
  const { SubnetId } = (await ec2.createSubnet({ VpcId, CidrBlock: `${range}.1.0/24` })).Subnet;
  return { VpcId, SubnetId };
}
