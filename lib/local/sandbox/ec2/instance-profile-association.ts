import type { EC2, IamInstanceProfileAssociation, IamInstanceProfileSpecification } from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import { paginate } from '../core/paging.ts';
import type { Row } from '../core/table.ts';
import { filterItems } from './filters.ts';
import { type InstanceData, instances, requireInState } from './instance.ts';
import { instanceProfile } from './instance-options.ts';
import { newId } from './resource.ts';

type Instance = Row<InstanceData>;

function associationView(
  { id, data }: Instance,
  State: IamInstanceProfileAssociation['State'],
): IamInstanceProfileAssociation {
  return {
    AssociationId: data.profileAssociationId,
    InstanceId: id,
    IamInstanceProfile: data.IamInstanceProfile,
    State,
  };
}

function associated(context: Context, associationId = ''): Instance {
  const [row] = instances.find(context, 'profile-association', associationId);
  if (!row)
    throw awsError('InvalidAssociationID.NotFound', `An invalid association-id of '${associationId}' was given`);
  return row;
}

function associate(
  context: Context,
  id: string,
  profile: IamInstanceProfileSpecification = {},
): { IamInstanceProfileAssociation: IamInstanceProfileAssociation } {
  const patch = {
    IamInstanceProfile: instanceProfile(context, profile),
    profileAssociationId: newId(context, 'iip-assoc'),
  };
  return { IamInstanceProfileAssociation: associationView(instances.update(context, id, patch), 'associating') };
}

export const profileAssociationActions: Actions<EC2> = {
  AssociateIamInstanceProfile({ InstanceId, IamInstanceProfile }, context) {
    const { id, data } = requireInState(context, InstanceId, 'running', 'stopped');
    if (data.IamInstanceProfile)
      throw awsError('IncorrectState', `There is an existing association for instance ${id}`);
    return associate(context, id, IamInstanceProfile);
  },

  ReplaceIamInstanceProfileAssociation({ AssociationId, IamInstanceProfile }, context) {
    const { id, data } = associated(context, AssociationId);
    if (data.state !== 'running')
      throw awsError('IncorrectState', `The instance '${id}' is not in the 'running' state.`);
    return associate(context, id, IamInstanceProfile);
  },

  DisassociateIamInstanceProfile({ AssociationId }, context) {
    const row = associated(context, AssociationId);
    instances.update(context, row.id, { IamInstanceProfile: undefined, profileAssociationId: undefined });
    return { IamInstanceProfileAssociation: associationView(row, 'disassociating') };
  },

  DescribeIamInstanceProfileAssociations(
    { AssociationIds, Filters = [], MaxResults: limit, NextToken: token },
    context,
  ) {
    const { items, next } = paginate(context, { token, limit }, () => {
      const ids = AssociationIds?.map((id) => associated(context, id).id);
      const rows = instances.matching(
        context,
        Filters.filter(({ Name }) => Name === 'instance-id'),
        ids,
      );
      const all = rows.filter(({ data }) => data.profileAssociationId).map((row) => associationView(row, 'associated'));
      return filterItems(all, Filters, { 'instance-id': (each) => each.InstanceId, state: (each) => each.State });
    });
    return { IamInstanceProfileAssociations: items, NextToken: next };
  },
};
