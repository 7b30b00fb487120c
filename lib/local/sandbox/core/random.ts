import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { xoroshiro128plus, xoroshiro128plusFromState } from 'pure-rand/generator/xoroshiro128plus';
import type { JumpableRandomGenerator } from 'pure-rand/types/JumpableRandomGenerator';

export class Random {
  readonly #generator: JumpableRandomGenerator;

  /** Takes a seed, or what `state()` returned. */
  constructor(origin: number | readonly number[]) {
    this.#generator = typeof origin === 'number' ? xoroshiro128plus(origin) : xoroshiro128plusFromState(origin);
    // The first numbers from neighbouring seeds are alike.
    if (typeof origin === 'number') this.#generator.jump();
  }

  state(): readonly number[] {
    return this.#generator.getState();
  }

  /** Both ends are included. */
  integer(min: number, max: number): number {
    return uniformInt(this.#generator, min, max);
  }

  chance(probability = 0): boolean {
    return probability > 0 && uniformFloat64(this.#generator) < probability;
  }

  text(length: number, alphabet: string): string {
    return Array.from({ length }, () => alphabet.charAt(this.integer(0, alphabet.length - 1))).join('');
  }

  hex(length: number): string {
    return this.text(length, '0123456789abcdef');
  }

  uuid(): string {
    return `${this.hex(8)}-${this.hex(4)}-4${this.hex(3)}-a${this.hex(3)}-${this.hex(12)}`;
  }

  /** An IAM-style unique id, such as `AIDA…` (21 characters) or an access key's `AKIA…` (20). */
  uniqueId(prefix: string, length = 21): string {
    return prefix + this.text(length - prefix.length, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567');
  }
}
