import type { Place } from '../../model/cloud.ts';
import { shortKey } from '../../model/key.ts';
import { type Kind, localAddress } from '../../model/kind.ts';
import { topics } from '../../model/message.ts';
import { EXTERNAL_NAME, installationOf, OWNER_TAG } from '../../model/owner.ts';
import type { External, Intent, ResourceRecord, Tags } from '../../model/record.ts';
import { holderOf, type PassContext } from '../driver.ts';
import type { Sighting } from '../observer.ts';
import { readSecret, secretsPlace } from '../secrets.ts';
import { type Desire, firmWaits } from './desire.ts';
import { onlyObserves } from './spec.ts';
import { addressIn } from './targets.ts';

/**
 * How we stand to a resource that exists. `held`: recorded and bound. `created`: our open intent made it.
 * `reclaimed`: it has our owner tag. `adopted`: the spec names it. `contested`: so, but another installation tagged it.
 */
export type Standing = 'held' | 'created' | 'reclaimed' | 'adopted' | 'contested' | 'observed' | 'shared';

export type Present = {
  is: 'present';
  sighting: Sighting;
  place: Place;
  tags: Tags | undefined;
  standing: Standing;
  holder?: ResourceRecord | undefined;
};

export type Presence =
  | Present
  /** The recorded resource is shown to be gone. */
  | { is: 'vanished'; note?: string | undefined }
  /** The recorded resource was not in the read, which may be lagging. */
  | { is: 'unseen' }
  /** A look-up for our open intent found nothing. */
  | { is: 'uncertain'; intent: Intent; suspects: string[] }
  | { is: 'absent'; holder?: ResourceRecord | undefined }
  /** The annotation names a resource that we have never seen. */
  | { is: 'unknown-id' }
  | { is: 'conflict'; message: string }
  /** Something firm is missing, so AWS was not asked. */
  | { is: 'unread' };

export function isHeld(external: External | undefined): external is External & { origin: 'created' | 'adopted' } {
  return external?.origin === 'created' || external?.origin === 'adopted';
}

/** Step 1 of the creation guard, and the rules of ownership. */
export class Locator {
  readonly #kind: Kind;
  readonly #record: ResourceRecord;
  readonly #desire: Desire;
  readonly #context: PassContext;

  constructor(kind: Kind, record: ResourceRecord, desire: Desire, context: PassContext) {
    this.#kind = kind;
    this.#record = record;
    this.#desire = desire;
    this.#context = context;
  }

  async locate(): Promise<Presence> {
    const { external, intent } = this.#record.state;
    if (isHeld(external)) return this.#recorded(external);
    if (intent) return this.#intended(intent);
    if (external && this.#record.deletion) return this.#named(external.place, external.id);
    const { place, id } = this.#desire;
    if (!place || firmWaits(this.#desire).length > 0 || this.#record.deletion?.release) return { is: 'unread' };
    return id === undefined ? this.#unnamed(place) : this.#named(place, this.#annotatedId() ?? id);
  }

  async #recorded(external: External): Promise<Presence> {
    const place = this.#reaching(external.place);
    const pastLag = this.#context.clock() >= external.settlesAt;
    const [sighting] = await this.#byId(place, external.id);
    if (sighting?.phase === 'gone' || (sighting && external.uid !== undefined && sighting.uid !== external.uid))
      return { is: 'vanished', note: sighting.note };
    if (!sighting) {
      const { actor } = this.#context.wakeup;
      // An id that AWS chose is never used again, so CloudTrail's record of its deletion cannot be of an earlier one.
      const reported =
        !this.#kind.idOf &&
        actor?.call !== undefined &&
        actor.call === this.#kind.deletedBy &&
        actor.ids.includes(external.id);
      return { is: reported || external.removal?.accepted || pastLag ? 'vanished' : 'unseen' };
    }
    const { applied = [] } = this.#record.state;
    const tagged = Object.keys(this.#desire.tags).length > 0 || applied.some((path) => path.startsWith('tags.'));
    const knownById = this.#kind.tagging?.costly && this.#context.observer.cloudAt(place).auditing && !tagged;
    const tags = knownById ? undefined : await this.#tagsOf(sighting, place);
    const owner = tags?.[OWNER_TAG] ?? this.#desire.owner;
    const takenOver =
      owner !== this.#desire.owner &&
      installationOf(owner) !== this.#context.installation.name &&
      !external.formerOwners?.includes(owner);
    // A name that was ours a moment ago may be someone else's by the time of the first read.
    const impostor =
      external.uid === undefined &&
      sighting.uid !== undefined &&
      tags !== undefined &&
      tags[OWNER_TAG] !== this.#desire.owner;
    if (takenOver || impostor) return this.#notOurs(sighting, tags);
    if (external.bound) return { is: 'present', sighting, place, tags, standing: 'held' };
    const holder = await this.#rival(place, sighting.id);
    return holder ? this.#heldBy(holder, sighting.id) : { is: 'present', sighting, place, tags, standing: 'held' };
  }

  async #intended(intent: Intent): Promise<Presence> {
    const place = this.#reaching(intent.place);
    const found =
      intent.id === undefined ? await this.#byOwner(place) : (await this.#byId(place, intent.id)).filter(isLive);
    const [sighting] = found;
    if (found.length > 1) return duplicates(found);
    if (!sighting) {
      const suspects =
        (await this.#kind.suspects?.(this.#context.observer.cloudAt(place), intent.request.values, intent.sentAt)) ??
        [];
      return { is: 'uncertain', intent, suspects };
    }
    const tags = await this.#tagsOf(sighting, place);
    if (tags && tags[OWNER_TAG] !== this.#desire.owner) return this.#notOurs(sighting, tags);
    const holder = await this.#rival(place, sighting.id);
    return holder ? this.#heldBy(holder, sighting.id) : { is: 'present', sighting, place, tags, standing: 'created' };
  }

  /** Where the id follows from the spec. */
  async #named(place: Place, id: string): Promise<Presence> {
    const [sighting] = (await this.#byId(place, id)).filter(isLive);
    if (sighting) return this.#standingOf(sighting, place);
    const holder = await this.#rival(place, id);
    return holder && !this.#kind.parent && !onlyObserves(this.#desire.may)
      ? this.#heldBy(holder, id)
      : { is: 'absent', holder };
  }

  /** Where AWS chooses the id. */
  async #unnamed(place: Place): Promise<Presence> {
    const id = this.#annotatedId();
    const named = id === undefined ? [] : (await this.#byId(place, id)).filter(isLive);
    const tagged = named.length > 0 && onlyObserves(this.#desire.may) ? [] : await this.#byOwner(place);
    const found = [...named, ...tagged.filter((each) => each.id !== named[0]?.id)];
    const [sighting] = found;
    if (found.length > 1) return duplicates(found);
    if (sighting) return this.#standingOf(sighting, place, tagged.length > 0);
    return { is: id === undefined ? 'absent' : 'unknown-id' };
  }

  async #standingOf(sighting: Sighting, place: Place, provenOurs = false): Promise<Presence> {
    const { may, externalName, targets } = this.#desire;
    const tags = await this.#tagsOf(sighting, place);
    const present = (standing: Standing, holder?: ResourceRecord): Present => ({
      is: 'present',
      sighting,
      place,
      tags,
      standing,
      holder,
    });
    if (onlyObserves(may)) return present('observed');
    const { parent } = this.#kind;
    const holder = await this.#rival(place, sighting.id);
    if (holder) return parent ? present('shared', holder) : this.#heldBy(holder, sighting.id);
    const owner = tags?.[OWNER_TAG];
    if (provenOurs || owner === this.#desire.owner) return present('reclaimed');
    if (this.#record.state.external?.origin === 'shared') return present('adopted');
    if (this.#record.deletion) return this.#notOurs(sighting, tags);
    if (externalName && this.#isNamedBy(externalName, sighting)) {
      const { name, permissionsBoundary } = this.#context.installation;
      if (permissionsBoundary && tags && this.#kind.global) return this.#outsideBoundary(sighting);
      return present(owner && installationOf(owner) !== name ? 'contested' : 'adopted');
    }
    return parent && isHeld(targets[parent]?.state.external) ? present('adopted') : this.#notOurs(sighting, tags);
  }

  /** Where the spec's fields give the id, an annotation that names something else is no consent to adopt this. */
  #isNamedBy(annotation: string, { id, externalName = id }: Sighting): boolean {
    const kind = this.#kind;
    return (
      !kind.idOf || kind.parent !== undefined || localAddress(kind, annotation) === localAddress(kind, externalName)
    );
  }

  /** The id that the annotation asks us to adopt, unless it has been honoured already. */
  #annotatedId(): string | undefined {
    const { externalName, values, id } = this.#desire;
    const { adopted, retired } = this.#record.state;
    if (externalName === undefined || externalName === adopted || retired?.includes(externalName)) return undefined;
    return this.#kind.idFromExternalName?.(externalName, values) ?? id ?? externalName;
  }

  /** The recorded place, by way of the roles that the ProviderConfig now gives for its account. */
  #reaching(recorded: Place): Place {
    const { place } = this.#desire;
    return place?.account === recorded.account ? { ...recorded, roles: place.roles } : recorded;
  }

  /** A lagging read can still show an earlier resource of the same name. */
  async #byId(place: Place, id: string): Promise<Sighting[]> {
    const found = await this.#context.observer.look(this.#kind, place, 'id', id);
    return found.filter(({ uid }) => uid === undefined || !this.#record.state.retired?.includes(uid));
  }

  async #byOwner(place: Place): Promise<Sighting[]> {
    const { owner } = this.#desire;
    const found = this.#kind.tagging
      ? await this.#context.observer.look(this.#kind, place, 'owner', owner)
      : await this.#bySecret(place);
    return found.filter(
      (each) => isLive(each) && each.phase !== 'deleting' && !this.#record.state.retired?.includes(each.id),
    );
  }

  /** What has no tag may still be named in a connection secret that has ours. */
  async #bySecret(place: Place): Promise<Sighting[]> {
    const { secretName, owner, values } = this.#desire;
    const [idKey] = this.#kind.secretKeys ?? [];
    if (!idKey || !secretName) return [];
    const secret = await readSecret(
      this.#context.observer.cloudAt(secretsPlace(this.#context.installation)),
      secretName,
      owner,
    );
    const name = secret.standing === 'ours' ? secret.details[idKey] : undefined;
    return name ? this.#byId(place, this.#kind.idFromExternalName?.(name, values) ?? name) : [];
  }

  async #tagsOf(sighting: Sighting, place: Place): Promise<Tags | undefined> {
    return this.#kind.tagging?.read(sighting.observed, this.#context.observer.cloudAt(place));
  }

  /** Another spec that holds the id. Its letting go wakes this one. */
  async #rival(place: Place, id: string): Promise<ResourceRecord | undefined> {
    const { store, subscribe } = this.#context;
    const address = addressIn(this.#kind, place, id);
    const rival = async (): Promise<ResourceRecord | undefined> => {
      const holder = await holderOf(store, address);
      return holder?.key === this.#record.key ? undefined : holder;
    };
    if (!(await rival())) return undefined;
    await subscribe(topics.holder(address));
    return rival();
  }

  #heldBy(holder: ResourceRecord, id: string): Presence {
    return {
      is: 'conflict',
      message: `${localAddress(this.#kind, id)} is already managed as ${shortKey(holder.key)}. Delete one of the two specs, or give this one another name.`,
    };
  }

  /** Under a boundary the owner tag lets us make a user's keys and edit a policy, so no manifest may confer it. */
  #outsideBoundary({ id, externalName = id }: Sighting): Presence {
    return {
      is: 'conflict',
      message: `This installation has a permissions boundary, so only an administrator can hand over ${externalName}, by tagging it ${OWNER_TAG}=${this.#desire.owner}.`,
    };
  }

  async #notOurs({ id, externalName = id }: Sighting, tags: Tags | undefined): Promise<Presence> {
    const owner = tags?.[OWNER_TAG];
    const advice = `To adopt it, set the annotation ${EXTERNAL_NAME}: ${externalName}.`;
    const message = owner
      ? `${externalName} is tagged as owned by ${owner}, so it is left alone.`
      : `${externalName} exists and is not ours, so it is left alone. ${advice}`;
    return { is: 'conflict', message };
  }
}

function isLive({ phase }: Sighting): boolean {
  return phase !== 'gone';
}

function duplicates(found: Sighting[]): Presence {
  const ids = found.map((each) => each.id).sort();
  return {
    is: 'conflict',
    message: `${ids.join(' and ')} both claim to be this resource. Remove the tag ${OWNER_TAG} from all but one, or delete the others.`,
  };
}
