/** Numbers as Go prints them. Each function takes a number that is not negative. */

const EXACT_DIGITS = 100;

/** JavaScript rounds an exact half up, and Go rounds it to the even digit. */
function roundHalfEven(print: (decimals: number) => string, decimals: number): string {
  const [digits = '', exponent] = print(EXACT_DIGITS).split('e');
  const end = digits.indexOf('.') + 1 + decimals;
  const kept = digits.slice(0, end).replace(/\.$/, '');
  if (!/^50*$/.test(digits.slice(end)) || !/[02468]$/.test(kept)) return print(decimals);
  return exponent === undefined ? kept : `${kept}e${exponent}`;
}

/** `%f`; without `decimals`, the fewest digits that give the number back. */
export function fixed(value: number, decimals?: number): string {
  if (decimals === undefined) {
    const [mantissa = '', exponent] = value.toExponential().split('e');
    const digits = mantissa.replace('.', '');
    if (value >= 1e21) return digits.padEnd(Number(exponent) + 1, '0');
    return value > 0 && value < 1 ? `0.${'0'.repeat(-Number(exponent) - 1)}${digits}` : String(value);
  }
  if (value >= 1e21) return `${BigInt(value)}${decimals > 0 ? '.' : ''}${'0'.repeat(decimals)}`;
  return roundHalfEven((count) => value.toFixed(count), decimals);
}

/** `%e`, whose exponent has at least two digits. */
export function scientific(value: number, decimals?: number): string {
  const text =
    decimals === undefined ? value.toExponential() : roundHalfEven((count) => value.toExponential(count), decimals);
  return text.replace(/(?<=e[+-])\d$/, '0$&');
}

/** `%g`: scientific for very small and very large numbers, with no trailing zeros. */
export function compact(value: number, significant: number | undefined): string {
  const digits = significant === undefined ? undefined : Math.max(significant, 1);
  const rounded = digits === undefined ? value : Number(scientific(value, digits - 1));
  const exponent = Number(rounded.toExponential().split('e')[1]);
  return exponent < -4 || exponent >= (digits ?? 6) ? scientific(rounded) : fixed(rounded);
}
