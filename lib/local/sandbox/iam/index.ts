import type { IAM } from '@aws-sdk/client-iam';
import type { Actions } from '../core/context.ts';
import { accessKeyActions } from './access-key.ts';
import { authorizationDetailsActions } from './authorization-details.ts';
import { groupActions } from './group.ts';
import { instanceProfileActions } from './instance-profile.ts';
import { oidcProviderActions } from './oidc-provider.ts';
import { policyActions } from './policy.ts';
import { roleActions } from './role.ts';
import { serviceLinkedRoleActions } from './service-linked-role.ts';
import { userActions } from './user.ts';

export { findInstanceProfile } from './instance-profile.ts';
export { secretsManagerActions } from './secret.ts';
export { stsActions } from './sts.ts';

export const iamActions: Actions<IAM> = {
  ...userActions,
  ...accessKeyActions,
  ...groupActions,
  ...roleActions,
  ...serviceLinkedRoleActions,
  ...policyActions,
  ...instanceProfileActions,
  ...oidcProviderActions,
  ...authorizationDetailsActions,
};
