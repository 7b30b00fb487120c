export { EventForwarder, type EventForwarderProps } from './cloud-events.ts';
export type { Home } from './home.ts';
export { MemberAccount, type MemberAccountProps } from './member-account.ts';
export type { TrueupProps } from './options.ts';
export { Trueup } from './trueup.ts';
