import { describeBrake } from '../../engine/pause.ts';
import { type Call, type Operation, operation } from '../operation.ts';
import { type InstallationView, installationSchema, noQuery } from '../schemas.ts';

async function show({ context }: Call): Promise<InstallationView> {
  const { name, account, region, allowedKinds, permissionsBoundary } = context.installation;
  const brake = await context.store.brake();
  const pause = { paused: brake !== undefined, message: brake && describeBrake(brake) };
  return { name, account, region, allowedKinds, permissionsBoundary, ...pause };
}

async function setBrake(call: Call, by: string | undefined): Promise<InstallationView> {
  await call.context.store.setBrake(by);
  await call.context.queue.send([{ message: { type: 'sweep' }, lane: 'slow' }]);
  return show(call);
}

const shared = { query: noQuery, answer: installationSchema };

export const installationOperations: Operation[] = [
  operation({ ...shared, name: 'installation', summary: 'Read the installation', handle: show }),
  operation({
    ...shared,
    name: 'pauseInstallation',
    summary: 'Make the whole installation observe only',
    handle: (call) => setBrake(call, call.principal),
  }),
  operation({
    ...shared,
    name: 'resumeInstallation',
    summary: 'Let the installation change AWS again',
    handle: (call) => setBrake(call, undefined),
  }),
];
