import { kinds } from '../lib/kinds/registry.ts';
import type { JsonObject } from '../lib/model/json.ts';

export type Manifest = {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string };
  spec: JsonObject;
};

export const IMAGE = 'ami-0abcdef1234567890';
export const TRUST = {
  Version: '2012-10-17',
  Statement: [{ Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' }],
};

export function grantOn(bucket: string): JsonObject {
  return {
    Version: '2012-10-17',
    Statement: [{ Effect: 'Allow', Action: 's3:GetObject', Resource: `arn:aws:s3:::${bucket}/*` }],
  };
}

export function manifest(kind: string, name: string, forProvider: JsonObject): Manifest {
  const declared = kinds.find((each) => each.kind === kind);
  const region = declared?.global ? undefined : 'us-east-1';
  return {
    apiVersion: `${declared?.group}/${declared?.versions.at(-1)}`,
    kind,
    metadata: { name },
    spec: { forProvider: { region, ...forProvider } },
  };
}

export function times<Item>(count: number, make: (at: number) => Item): Item[] {
  return Array.from({ length: count }, (_, at) => make(at));
}

/** Ten resources that depend on each other: a small network with an instance, a role with its policy, and a user. */
export function cell(at: number, image = IMAGE): Manifest[] {
  const name = `cell-${at}`;
  const ref = { name };
  const tags = { cell: name };
  const subnet = (zone: string, block: number): Manifest =>
    manifest('Subnet', `${name}-${zone}`, {
      vpcIdRef: ref,
      cidrBlock: `10.0.${block}.0/24`,
      availabilityZone: `us-east-1${zone}`,
      tags,
    });
  const ingress = [{ ipProtocol: 'tcp', fromPort: 443, toPort: 443, ipRanges: [{ cidrIp: '10.0.0.0/16' }] }];
  const egress = [{ ipProtocol: '-1', ipRanges: [{ cidrIp: '0.0.0.0/0' }] }];
  return [
    manifest('VPC', name, { cidrBlock: '10.0.0.0/16', tags }),
    subnet('a', 1),
    subnet('b', 2),
    manifest('InternetGateway', name, { vpcIdRef: ref, tags }),
    manifest('SecurityGroup', name, { vpcIdRef: ref, groupName: name, description: name, ingress, egress, tags }),
    manifest('Instance', name, {
      imageId: image,
      instanceType: 't3.micro',
      subnetIdRef: { name: `${name}-a` },
      securityGroupRefs: [ref],
      tags,
    }),
    manifest('Role', name, { assumeRolePolicyDocument: TRUST, tags }),
    manifest('Policy', name, { name, document: grantOn(name) }),
    manifest('RolePolicyAttachment', name, { roleNameRef: ref, policyArnRef: ref }),
    manifest('User', name, { tags }),
  ];
}

export function cells(resources: number): Manifest[] {
  return times(resources / 10, (at) => cell(at)).flat();
}

/** No references: VPCs, users and instances in turn. */
export function independent(resources: number): Manifest[] {
  return times(resources, (at) => {
    const tags = { team: 'bench' };
    if (at % 3 === 0) return manifest('VPC', `vpc-${at}`, { cidrBlock: '10.0.0.0/16', tags });
    return at % 3 === 1
      ? manifest('User', `user-${at}`, { tags })
      : manifest('Instance', `instance-${at}`, { imageId: IMAGE, instanceType: 't3.micro', tags });
  });
}

/** Subnets that all wait on the VPC `hub`. */
export function spokes(count: number): Manifest[] {
  return times(count, (at) =>
    manifest('Subnet', `spoke-${at}`, { vpcIdRef: { name: 'hub' }, cidrBlock: `10.0.${at >> 2}.${(at % 4) * 64}/26` }),
  );
}

export const hub = (): Manifest => manifest('VPC', 'hub', { cidrBlock: '10.0.0.0/16' });

export const accountDefinition: Manifest = {
  apiVersion: 'apiextensions.crossplane.io/v1',
  kind: 'CompositeResourceDefinition',
  metadata: { name: 'xaccounts.bench.example.org' },
  spec: {
    group: 'bench.example.org',
    names: { kind: 'XAccount', plural: 'xaccounts' },
    claimNames: { kind: 'Account', plural: 'accounts' },
    versions: [
      {
        name: 'v1',
        served: true,
        referenceable: true,
        schema: {
          openAPIV3Schema: {
            type: 'object',
            properties: { spec: { type: 'object', properties: { team: { type: 'string' } } } },
          },
        },
      },
    ],
  },
};

export function accountComposition(path: string): Manifest {
  const { metadata: _, ...base } = manifest('User', '', { path });
  const patches = [
    { type: 'FromCompositeFieldPath', fromFieldPath: 'spec.team', toFieldPath: 'spec.forProvider.tags.team' },
  ];
  return {
    apiVersion: 'apiextensions.crossplane.io/v1',
    kind: 'Composition',
    metadata: { name: 'account' },
    spec: {
      compositeTypeRef: { apiVersion: 'bench.example.org/v1', kind: 'XAccount' },
      resources: [{ name: 'user', base, patches }],
    },
  };
}

export function accountClaims(count: number): Manifest[] {
  return times(count, (at) => ({
    apiVersion: 'bench.example.org/v1',
    kind: 'Account',
    metadata: { name: `account-${at}`, namespace: 'teams' },
    spec: { team: `team-${at}` },
  }));
}
