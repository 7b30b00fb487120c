import type { EC2, NetworkAcl } from '@aws-sdk/client-ec2';
import type { Actions } from '../core/context.ts';
import { Ec2Resource, tagged } from './resource.ts';
import { vpcs } from './vpc.ts';

/** Modelled only as what keeps a VPC from being deleted: no entries, no associations and no default ACL. */
const networkAcls = new Ec2Resource<NetworkAcl>({
  type: 'network-acl',
  prefix: 'acl',
  missing: ['InvalidNetworkAclID.NotFound', 'network ACL ID'],
  filters: { 'network-acl-id': (acl) => acl.NetworkAclId, 'vpc-id': (acl) => acl.VpcId },
  needs: (acl) => [acl.VpcId],
});

export const networkAclActions: Actions<EC2> = {
  CreateNetworkAcl(input, context) {
    const VpcId = vpcs.require(context, input.VpcId).id;
    const row = networkAcls.add(context, input, (NetworkAclId) => ({ NetworkAclId, VpcId, IsDefault: false }));
    return { NetworkAcl: tagged(row) };
  },

  DescribeNetworkAcls: (input, context) =>
    networkAcls.describe(context, input, input.NetworkAclIds, 'NetworkAcls', tagged),

  DeleteNetworkAcl({ NetworkAclId }, context) {
    networkAcls.remove(context, networkAcls.require(context, NetworkAclId).id);
    return {};
  },
};
