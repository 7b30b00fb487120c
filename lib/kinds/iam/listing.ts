import {
  type AttachedPolicy,
  type EntityType,
  GetAccountSummaryCommand,
  GetPolicyCommand,
  type IAMClient,
  type ManagedPolicyDetail,
  paginateGetAccountAuthorizationDetails,
  paginateListRoles,
  type SummaryKeyType,
} from '@aws-sdk/client-iam';
import { present } from '../../aws/failures.ts';
import { collect } from '../../aws/pages.ts';
import type { Cloud } from '../../model/cloud.ts';
import {
  dateOf,
  type Entity,
  entityOf,
  groupOf,
  type Policy,
  type Principal,
  policyOf,
  type Role,
  type RoleSettings,
  roleOf,
  settingsOf,
  userOf,
} from './entities.ts';
import { decodePolicy } from './policy-document.ts';

export const LISTING_ACTIONS = ['iam:GetAccountAuthorizationDetails', 'iam:GetAccountSummary'];

/** Fewer are read by name: asking for the account's size and listing it takes up to three calls. */
const SMALLEST_LISTED_BATCH = 5;
/** IAM may cut a page to 100 entries, so this keeps a listing to one page for every ten names. */
const MOST_LISTED_PER_NAME = 10;

type Attached = { policyArns: string[] };
export type InlinePolicy = { name: string; document: string };

/** An account's IAM, by lower-case name, and policies by lower-case ARN. */
export interface Listing {
  users: Map<string, Principal & Attached & { groupNames: string[] }>;
  groups: Map<string, Entity & Attached>;
  roles: Map<string, Role & Attached & { inlinePolicies: InlinePolicy[] }>;
  policies: Map<string, Policy & { document: string | undefined }>;
}

export type Part = keyof Listing;

/** The configuration of a paginator, with IAM's largest page. */
export function paging(cloud: Cloud): { client: IAMClient; pageSize: number } {
  return { client: cloud.iam, pageSize: 1000 };
}

export function arnsOf(attached: AttachedPolicy[] | undefined): string[] {
  return (attached ?? []).map((policy) => present(policy.PolicyArn, 'policy ARN'));
}

function keep<Item extends Entity>(items: Map<string, Item>, item: Item): void {
  items.set(item.name.toLowerCase(), item);
}

/** moto lists a policy without its name and id. IAM gives both. */
async function withName(cloud: Cloud, detail: ManagedPolicyDetail): Promise<ManagedPolicyDetail> {
  if (detail.PolicyId) return detail;
  return { ...detail, ...(await cloud.iam.send(new GetPolicyCommand({ PolicyArn: detail.Arn }))).Policy };
}

/** Each page is cut down as it arrives, since old policy versions and the like can be most of it. */
function listingOf(...Filter: EntityType[]): (cloud: Cloud) => Promise<Listing> {
  return async (cloud) => {
    const listing: Listing = { users: new Map(), groups: new Map(), roles: new Map(), policies: new Map() };
    for await (const page of paginateGetAccountAuthorizationDetails(paging(cloud), { Filter })) {
      for (const user of page.UserDetailList ?? []) {
        const policyArns = arnsOf(user.AttachedManagedPolicies);
        keep(listing.users, { ...userOf(user), policyArns, groupNames: user.GroupList ?? [] });
      }
      for (const group of page.GroupDetailList ?? []) {
        keep(listing.groups, { ...groupOf(group), policyArns: arnsOf(group.AttachedManagedPolicies) });
      }
      for (const role of page.RoleDetailList ?? []) {
        const inlinePolicies = (role.RolePolicyList ?? []).map(({ PolicyName, PolicyDocument = '' }) => ({
          name: present(PolicyName, 'policy name'),
          document: decodePolicy(PolicyDocument),
        }));
        keep(listing.roles, { ...roleOf(role), policyArns: arnsOf(role.AttachedManagedPolicies), inlinePolicies });
      }
      for (const detail of await Promise.all((page.Policies ?? []).map((each) => withName(cloud, each)))) {
        const policy = policyOf(detail);
        const text = detail.PolicyVersionList?.find((each) => each.VersionId === policy.defaultVersionId)?.Document;
        listing.policies.set(policy.arn.toLowerCase(), { ...policy, document: text && decodePolicy(text) });
      }
    }
    return listing;
  };
}

const wholeAccount = listingOf('User', 'Group', 'Role', 'LocalManagedPolicy');

const PARTS: Record<Part, { read(cloud: Cloud): Promise<Listing>; counts: SummaryKeyType[] }> = {
  users: { read: listingOf('User', 'Group'), counts: ['Users', 'Groups'] },
  groups: { read: listingOf('Group'), counts: ['Groups'] },
  roles: { read: listingOf('Role'), counts: ['Roles'] },
  policies: { read: listingOf('LocalManagedPolicy'), counts: ['Policies'] },
};

/** A listing that holds at least `part`. One serves all kinds for a whole sweep. */
export function listingWith(cloud: Cloud, part: Part): Promise<Listing> {
  return cloud.shared(cloud.auditing ? wholeAccount : PARTS[part].read);
}

async function accountSize(cloud: Cloud): Promise<Partial<Record<SummaryKeyType, number>>> {
  return (await cloud.iam.send(new GetAccountSummaryCommand({}))).SummaryMap ?? {};
}

/** Whether to list `part` rather than make `reads` calls by name. */
export async function isWorthListing(cloud: Cloud, part: Part, reads: number): Promise<boolean> {
  if (reads < SMALLEST_LISTED_BATCH) return false;
  const size = await cloud.shared(accountSize);
  const entries = PARTS[part].counts.reduce((sum, count) => sum + (size[count] ?? Number.POSITIVE_INFINITY), 0);
  return entries <= reads * MOST_LISTED_PER_NAME;
}

export type ListedRole = Entity & Pick<Role, 'createDate'> & { settings: RoleSettings };

/** Roles by unique id, with what the account's listing lacks. */
export async function listRoles(cloud: Cloud, PathPrefix?: string): Promise<Map<string, ListedRole>> {
  const roles = await collect(paginateListRoles(paging(cloud), { PathPrefix }), (page) =>
    page.Roles?.map((role) => ({
      ...entityOf(role, role.RoleName, role.RoleId),
      createDate: dateOf(role.CreateDate),
      settings: settingsOf(role),
    })),
  );
  return new Map(roles.map((role) => [role.uid, role]));
}
