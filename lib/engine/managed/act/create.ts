import { digest as digestOf } from '../../../model/digest.ts';
import type { Created } from '../../../model/kind.ts';
import type { External } from '../../../model/record.ts';
import { secretsPlace, writeSecret } from '../../secrets.ts';
import { recordedDigests } from '../compare.ts';
import { fingerprintOf } from '../decide-creation.ts';
import type { ActionOf, Attempt } from '../decision.ts';
import { addressIn } from '../targets.ts';
import { type Act, asLag } from './act.ts';

/** A secret that is not stored is lost, so storing it is worth repeating at once. */
const TRIES_TO_STORE_A_SECRET = 3;

export async function adopt(act: Act, address: string): Promise<void> {
  if (!(await act.session.bind(address))) return act.set({ bindings: undefined });
  act.setExternal({ bound: true });
  act.session.note({ type: 'action', message: `Took on ${act.state.external?.id}.` });
}

/** Steps 3 and 4 of the creation guard: one send, and its id recorded before any other call. */
export async function create(act: Act, action: ActionOf<'create'>): Promise<void> {
  const { kind, desire, record } = act.facts;
  const { place, id, request, earlier } = action;
  const { clock, lagWindowMs, bind, save, cloudAt } = act.session;
  if (id !== undefined && !(await bind(addressIn(kind, place, id))))
    return act.set({ intent: earlier, bindings: undefined });

  let created: Created | undefined;
  const failure = await act.try(action, `create the ${kind.kind}`, async () => {
    created = await kind
      .create({
        cloud: cloudAt(place),
        spec: request.values,
        name: request.name,
        tags: request.tags,
        token: request.token,
      })
      .catch((error: unknown) => Promise.reject(kind.parent && !earlier ? asLag(error) : error));
  });
  const settlesAt = clock() + lagWindowMs;
  if (!created) {
    const { intent } = act.state;
    if (failure?.class === 'missing') act.wakeTargets();
    if (failure?.class === 'unknown') return act.set({ intent: intent && { ...intent, settlesAt } });
    // A refusal says nothing of an earlier send whose outcome is unknown.
    return act.set({ intent: failure?.class === 'spent' ? undefined : earlier });
  }

  const address = addressIn(kind, place, created.id);
  const former = record.state.external?.id;
  const external: External = {
    ...{ id: created.id, place, settlesAt, origin: 'created', progress: 'sent', finishing: true },
    recorded: recordedDigests(kind, request.values),
    fingerprint: fingerprintOf(kind, request.values, id),
    unproven: digestOf(request.values),
    resent: earlier && true,
    secretPending: created.secret && true,
    bound: act.state.bindings?.includes(address),
  };
  const retired =
    former !== undefined && former !== created.id ? [...(act.state.retired ?? []), former] : act.state.retired;
  const adopted = kind.idOf ? desire.externalName : undefined;
  act.set({
    external,
    retired,
    intent: undefined,
    bindings: [address],
    adopted: adopted ?? act.state.adopted,
    unconfirmed: undefined,
  });
  if (created.secret) act.set({ secret: act.state.secret ?? desire.secretName });
  await save(act.state);
  if (former !== undefined)
    act.session.note({ type: 'drift', message: `${former} had been deleted outside trueup.`, ...culprit(act) });
  if (created.secret) await storeMinted(act, action, created.secret);
  if (!external.bound && (await bind(address))) act.setExternal({ bound: true });
}

async function storeMinted(act: Act, attempt: Attempt, details: Record<string, string>): Promise<void> {
  const { secretName, owner } = act.facts.desire;
  const cloud = act.session.cloudAt(secretsPlace(act.session.installation));
  for (let tries = 0; secretName && tries < TRIES_TO_STORE_A_SECRET; tries++) {
    const failure = await act.try(attempt, `write the secret ${secretName}`, () =>
      writeSecret(cloud, secretName, owner, details),
    );
    if (!failure) return act.setExternal({ secretPending: undefined });
  }
}

function culprit(act: Act): { principal: string | undefined; call: string | undefined; callTime: string | undefined } {
  const { actor } = act.facts;
  return { principal: actor?.principal, call: actor?.call, callTime: actor?.time };
}
