import { DeleteSecretCommand } from '@aws-sdk/client-secrets-manager';
import { unlessMissing } from '../../lib/aws/failures.ts';
import { createCatalog } from '../../lib/composition/catalog.ts';
import { pairEntries } from '../../lib/engine/managed/compare.ts';
import { kinds } from '../../lib/kinds/registry.ts';
import { fromAwsTags } from '../../lib/kinds/tags.ts';
import { timeoutError } from '../../lib/local/sandbox/index.ts';
import { type Cloud, GLOBAL } from '../../lib/model/cloud.ts';
import { sameJson } from '../../lib/model/json.ts';
import type { Kind } from '../../lib/model/kind.ts';
import { nest, valueAt } from '../../lib/model/values.ts';
import { manifest, type World } from '../support/world.ts';
import type { TestCloud } from './clouds.ts';
import type { Fields, Fixture, Lazy, Sample, Setting, Stage } from './fixture.ts';

/** The stage that is open. The tests of one file run one at a time. */
let current: KindStage | undefined;

/** The real kinds, whose creates also tell the stage what AWS answered. */
export const watchedCatalog = createCatalog(
  kinds.map((kind) => ({
    ...kind,
    async create(creation) {
      const created = await kind.create(creation);
      current?.noteCreate(kind, creation.name, created.id);
      return created;
    },
  })),
);

/** One resource under test, with its needs, its installation and an outsider. */
export class KindStage {
  readonly kind: Kind;
  readonly fixture: Fixture;
  /** What the fixture's functions are given. */
  readonly given: Stage;
  /** The needs' manifests, by `Kind/short-name`. */
  readonly needs = new Map<string, any>();
  /** What each create of this kind made, since the needs were ready. */
  readonly created: string[] = [];
  world: World;
  /** `Kind/name` of the resource under test. */
  subject: string;
  losesNextReply = false;
  readonly #cloud: TestCloud;
  readonly #outsider: Cloud;
  readonly #statuses = new Map<string, any>();
  readonly #undo: (() => Promise<unknown>)[] = [];

  constructor(cloud: TestCloud, kind: Kind, fixture: Fixture, world = cloud.open({ catalog: watchedCatalog })) {
    current = this;
    this.kind = kind;
    this.fixture = fixture;
    this.world = world;
    this.#cloud = cloud;
    const { account, region } = world.engine.installation;
    const at = cloud.outsider(world).open();
    const regional = at({ account, region, roles: [] });
    this.#outsider = kind.global ? at({ account, region: GLOBAL, roles: [] }) : regional;
    const suffix = cloud.suffix();
    const name = (short: string): string => `${short}-${suffix}`;
    const statusOf = (need: string): any => {
      if (!this.#statuses.has(need)) throw new Error(`${need} is not among the needs that are ready`);
      return this.#statuses.get(need);
    };
    this.subject = `${kind.kind}/${name('it')}`;
    this.given = {
      get ec2() {
        return regional.ec2;
      },
      get iam() {
        return regional.iam;
      },
      ...{ account, region, name, cloud: cloud.name, made: {} },
      ref: (short) => ({ name: name(short) }),
      id: (need) => statusOf(need).externalName,
      output: (need, path) => valueAt(statusOf(need).atProvider, path),
      afterwards: (undo) => void this.#undo.push(undo),
    };
  }

  resolve<Value>(lazy: Lazy<Value>): Value {
    return typeof lazy === 'function' ? (lazy as (stage: Stage) => Value)(this.given) : lazy;
  }

  noteCreate(kind: Kind, name: string, id: string): void {
    const needed = [...this.needs.values()].some((need) => need.metadata.name === name);
    if (needed || kind.kind !== this.kind.kind) return;
    this.created.push(id);
    if (!this.losesNextReply) return;
    this.losesNextReply = false;
    throw timeoutError();
  }

  /** Applies the needs of the fixture and then those of the samples, each followed by its `prepare`. */
  async setUp(...samples: Setting[]): Promise<void> {
    for (const { needs = {}, prepare } of [this.fixture, ...samples]) {
      const added = Object.entries(this.resolve(needs)).map(([need, fields]) => {
        const [kind = '', short = ''] = need.split('/');
        this.needs.set(need, this.#manifest(kind, this.given.name(short), { ...fields }));
        return this.needs.get(need);
      });
      await this.world.apply(added);
      const unclean = await this.world.unclean();
      if (unclean.length > 0) throw new Error(`The needs are not clean:\n${unclean.join('\n')}`);
      await this.readNeeds();
      Object.assign(this.given.made, await prepare?.(this.given));
    }
    await this.world.settle();
    this.created.length = 0;
    this.world.forgetCalls();
  }

  async readNeeds(): Promise<void> {
    for (const [need, { kind, metadata }] of this.needs) {
      const status = await this.world.status(`${kind}/${metadata.name}`);
      if (status?.externalName) this.#statuses.set(need, status);
    }
  }

  /** The same stage in a copy of its world. */
  copyTo(world: World): KindStage {
    const copy = new KindStage(this.#cloud, this.kind, this.fixture, world);
    for (const [need, manifest] of this.needs) copy.needs.set(need, manifest);
    for (const [need, status] of this.#statuses) copy.#statuses.set(need, status);
    Object.assign(copy.given.made, this.given.made);
    return copy;
  }

  /** The base spec with a sample's first or second value. */
  fieldsWith(path: string, sample: Sample<unknown>, at: number): Fields {
    const companions = [this.resolve(sample.with ?? {})].flat();
    return { ...this.base(), ...(companions[at] ?? companions[0]), [path]: this.resolve(sample.values)[at] };
  }

  base(): Fields {
    return this.resolve(this.fixture.spec);
  }

  /** The same fields, with a `*Ref` in place of each literal that names a need. */
  byReference(fields: Fields): Fields {
    const referring = { ...fields };
    for (const site of this.kind.references.filter((each) => !each.literalOnly && fields[each.path])) {
      const references = [fields[site.path]].flat().map((literal) => {
        const [need] = [...this.#statuses].find(
          ([need, { externalName, atProvider }]) =>
            need.startsWith(`${site.kind}/`) &&
            literal === (site.output ? valueAt(atProvider, site.output) : externalName),
        ) ?? [''];
        return need && { name: this.needs.get(need).metadata.name };
      });
      if (!references.every(Boolean)) continue;
      delete referring[site.path];
      referring[site.path.replace(/[^.]+$/, site.ref)] = site.many ? references : references[0];
    }
    return referring;
  }

  /** The manifest of the resource under test. `more` holds `metadata` and the other members of `spec`. */
  manifest(fields: Fields, more: object = {}): any {
    return this.#manifest(this.kind.kind, this.subject.split('/')[1]!, fields, more);
  }

  apply(fields: Fields, more?: object): Promise<void> {
    return this.world.apply(this.manifest(fields, more));
  }

  status(): Promise<any> {
    return this.world.status(this.subject);
  }

  async record(): Promise<any> {
    return this.world.engine.store.get(await this.world.keyOf(this.subject));
  }

  async id(): Promise<string> {
    return (await this.record()).state.external?.id;
  }

  /** The resource by a direct read. */
  async seen(id?: string): Promise<any> {
    return unlessMissing(this.fixture.read(this.given, id ?? (await this.id())));
  }

  async valueOf(sample: Sample<unknown>): Promise<unknown> {
    return sample.read(await this.seen(), this.given, await this.id());
  }

  async tags(id?: string): Promise<Record<string, string>> {
    const { tags = (seen) => seen.Tags } = this.fixture;
    return fromAwsTags(await tags(await this.seen(id), this.given, id ?? (await this.id())));
  }

  /** Those of the created resources that a direct read still finds. */
  async living(): Promise<string[]> {
    const ids = [...new Set(this.created)];
    const seen = await Promise.all(ids.map((id) => this.seen(id)));
    return ids.filter((_, at) => seen[at] !== undefined);
  }

  async isStopped(): Promise<boolean> {
    const { power } = this.kind;
    return power !== undefined && power.state((await this.#target(await this.id())).observed) !== 'running';
  }

  async removeOutside(id: string): Promise<void> {
    await this.fixture.remove(this.given, id, await this.seen(id));
  }

  async tagOutside(tags: Record<string, string>): Promise<void> {
    await this.kind.tagging!.set(await this.#target(await this.id()), tags);
  }

  /** An outsider takes a field from its first value to another. */
  async driftOutside(path: string, sample: Sample<unknown>, id: string): Promise<void> {
    if (sample.drift) return void (await sample.drift(this.given, id, await this.seen(id)));
    const { fields, updates } = this.kind;
    const [from, to] = [0, 1].map((at): any => this.fieldsWith(path, sample, at));
    const target = await this.#target(id);
    const changed = Object.keys({ ...from, ...to }).filter(
      (each) => updates[each] === updates[path] && !sameJson(from[each], to[each]),
    );
    const lists = Object.entries(fields).flatMap(([each, field]) => {
      if (field.form !== 'list') return [];
      const pairs = pairEntries(field, to[each], target.observed).filter(([, want, has]) => !sameJson(want, has));
      const entries = (wanted: boolean, there: boolean) =>
        pairs
          .filter(([, want, has]) => (want !== null) === wanted && (has !== null) === there)
          .map(([, want, has]) => want ?? has);
      return [[each, { added: entries(true, false), changed: entries(true, true), removed: entries(false, true) }]];
    });
    await updates[path]!({
      ...target,
      spec: to,
      changed: Object.fromEntries(changed.map((each) => [each, to[each]])),
      lists: Object.fromEntries(lists),
      placeOf: () => undefined,
    });
  }

  deleteSecretAfterwards(SecretId: string): void {
    const command = new DeleteSecretCommand({ SecretId, ForceDeleteWithoutRecovery: true });
    this.given.afterwards(() => this.#outsider.secrets.send(command));
  }

  /** Goes on with an empty table in the same account. */
  loseTable(): void {
    this.world.hearsEvents = false;
    this.world = this.#cloud.open({ catalog: watchedCatalog }, this.world);
  }

  /** Deletes whatever the test made, and gives what would not go. */
  async cleanUp(): Promise<string[]> {
    const { world } = this;
    const needed = await Promise.all(
      [...this.needs.values()].map(({ kind, metadata }) => world.keyOf(`${kind}/${metadata.name}`)),
    );
    await world.delete(...(await world.keys()).filter((key) => !needed.includes(key)));
    for (const id of await this.living()) await this.removeOutside(id);
    for (const undo of this.#undo.splice(0).reverse()) await undo();
    await world.delete(...(await world.keys()));
    return world.unclean();
  }

  #manifest(kindName: string, name: string, fields: Fields, more: object = {}): any {
    const kind = kinds.find((each) => each.kind === kindName);
    if (!kind) throw new Error(`${kindName} is not a registered kind`);
    const given = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
    return manifest(
      kindName,
      name,
      { ...(!kind.global && { region: this.given.region }), ...nest(given as any) },
      { ...(kind.secretKeys && { writeConnectionSecretToRef: { name, namespace: 'contract' } }), ...more },
    );
  }

  async #target(id: string): Promise<{ cloud: Cloud; id: string; observed: unknown }> {
    const [observed] = await this.kind.observe(this.#outsider, { by: 'id', values: [id] });
    return { cloud: this.#outsider, id, observed };
  }
}
