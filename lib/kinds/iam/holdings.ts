import {
  type AccessKeyMetadata,
  type Group,
  paginateListAccessKeys,
  paginateListAttachedGroupPolicies,
  paginateListAttachedRolePolicies,
  paginateListAttachedUserPolicies,
  paginateListGroupsForUser,
} from '@aws-sdk/client-iam';
import { collect } from '../../aws/pages.ts';
import type { Cloud } from '../../model/cloud.ts';
import { arnsOf, paging } from './listing.ts';

export function policiesOfUser(cloud: Cloud, UserName: string): Promise<string[]> {
  const pages = paginateListAttachedUserPolicies(paging(cloud), { UserName });
  return collect(pages, (page) => arnsOf(page.AttachedPolicies));
}

export function policiesOfRole(cloud: Cloud, RoleName: string): Promise<string[]> {
  const pages = paginateListAttachedRolePolicies(paging(cloud), { RoleName });
  return collect(pages, (page) => arnsOf(page.AttachedPolicies));
}

export function policiesOfGroup(cloud: Cloud, GroupName: string): Promise<string[]> {
  const pages = paginateListAttachedGroupPolicies(paging(cloud), { GroupName });
  return collect(pages, (page) => arnsOf(page.AttachedPolicies));
}

export function groupsOfUser(cloud: Cloud, UserName: string): Promise<Group[]> {
  return collect(paginateListGroupsForUser(paging(cloud), { UserName }), (page) => page.Groups);
}

export function keysOfUser(cloud: Cloud, UserName: string): Promise<AccessKeyMetadata[]> {
  return collect(paginateListAccessKeys(paging(cloud), { UserName }), (page) => page.AccessKeyMetadata);
}

/** Words for `blockers`: each name, after the label of its list. */
export async function labelled(lists: Record<string, Promise<(string | undefined)[]>>): Promise<string[]> {
  const named = Object.entries(lists).map(async ([label, names]) => (await names).map((name) => `${label} ${name}`));
  return (await Promise.all(named)).flat();
}
