import {
  type AttachedPolicy,
  type EntityType,
  GetAccountSummaryCommand,
  type IAMClient,
  type ManagedPolicyDetail,
  paginateGetAccountAuthorizationDetails,
  paginateListPolicies,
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

export const LISTING_ACTIONS = ['iam:GetAccountAuthorizationDetails', 'iam:GetAccountSummary', 'iam:ListPolicies'];

/** Fewer are read by name: asking for the account's size and listing it takes up to three calls. */
const SMALLEST_LISTED_BATCH = 5;
/** IAM may cut a page to this many, whatever was asked for. */
const ENTRIES_IN_A_PAGE = 100;
const NAMES_WORTH_A_PAGE = 10;
/** Pages can be slow, and a pass must have time left to read by name and to act. */
const MOST_PAGES_IN_A_PASS = 5;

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
async function withNames(cloud: Cloud, details: ManagedPolicyDetail[]): Promise<ManagedPolicyDetail[]> {
  if (details.every((detail) => detail.PolicyId)) return details;
  const named = await collect(paginateListPolicies(paging(cloud), { Scope: 'Local' }), (page) => page.Policies);
  const byArn = new Map(named.map((policy) => [policy.Arn, policy]));
  return details.map((detail) => ({ ...detail, ...byArn.get(detail.Arn) }));
}

/** Each page is cut down as it arrives, since old policy versions and the like can be most of it. */
function listingOf(Filter: EntityType[], mostPages = Number.POSITIVE_INFINITY): Read {
  return async (cloud) => {
    const listing: Listing = { users: new Map(), groups: new Map(), roles: new Map(), policies: new Map() };
    let pages = 0;
    for await (const page of paginateGetAccountAuthorizationDetails(paging(cloud), { Filter })) {
      if (++pages === mostPages && page.IsTruncated) throw new Error(`IAM's listing has more than ${pages} pages`);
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
      for (const detail of await withNames(cloud, page.Policies ?? [])) {
        const policy = policyOf(detail);
        const text = detail.PolicyVersionList?.find((each) => each.VersionId === policy.defaultVersionId)?.Document;
        listing.policies.set(policy.arn.toLowerCase(), { ...policy, document: text && decodePolicy(text) });
      }
    }
    return listing;
  };
}

type Read = (cloud: Cloud) => Promise<Listing>;
type Scope = { whole: Read; brief: Read; counts: SummaryKeyType[] };

function scopeOf(filter: EntityType[], counts: SummaryKeyType[]): Scope {
  return { whole: listingOf(filter), brief: listingOf(filter, MOST_PAGES_IN_A_PASS), counts };
}

const WHOLE_ACCOUNT = scopeOf(
  ['User', 'Group', 'Role', 'LocalManagedPolicy'],
  ['Users', 'Groups', 'Roles', 'Policies'],
);

const PARTS: Record<Part, Scope> = {
  users: scopeOf(['User', 'Group'], ['Users', 'Groups']),
  groups: scopeOf(['Group'], ['Groups']),
  roles: scopeOf(['Role'], ['Roles']),
  policies: scopeOf(['LocalManagedPolicy'], ['Policies']),
};

/** A listing that holds at least `part`. One serves all kinds for a whole sweep. A `brief` one fails if it is long. */
export function listingWith(cloud: Cloud, part: Part, length: 'whole' | 'brief' = 'whole'): Promise<Listing> {
  return cloud.shared(cloud.auditing ? WHOLE_ACCOUNT.whole : PARTS[part][length]);
}

async function accountSize(cloud: Cloud): Promise<Partial<Record<SummaryKeyType, number>>> {
  return (await cloud.iam.send(new GetAccountSummaryCommand({}))).SummaryMap ?? {};
}

/** Whether to list `part` rather than make `reads` calls by name. An audit lists every part, for all that it checks. */
export async function isWorthListing(cloud: Cloud, part: Part, reads: number): Promise<boolean> {
  const { auditing } = cloud;
  if (reads < (auditing ? 1 : SMALLEST_LISTED_BATCH)) return false;
  const size = await cloud.shared(accountSize);
  const { counts } = auditing ? WHOLE_ACCOUNT : PARTS[part];
  const entries = counts.reduce((sum, count) => sum + (size[count] ?? Number.POSITIVE_INFINITY), 0);
  return entries <= ENTRIES_IN_A_PAGE * Math.ceil((auditing?.resources ?? reads) / NAMES_WORTH_A_PAGE);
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
