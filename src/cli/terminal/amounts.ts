// Numbers for people.

/** With commas. `toLocaleString` would load the locale's data, which takes longer than a small command. */
export const number = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',')

/** `1 row`, `1,200 rows`. */
export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${number(count)} ${count === 1 ? noun : plural}`

/** `980 B`, `1.5 MB`, in powers of 1,000. */
export function size(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB', 'PB']
  let [value, unit] = [bytes, 0]
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000
  return `${value.toFixed(unit > 0 && value < 99.95 ? 1 : 0)} ${units[unit]}`
}

/** `12.5%`. It says 0% and 100% only where they are exact. */
export function percent(part: number, whole: number): string {
  const share = whole > 0 ? (100 * part) / whole : 0
  if (share === 0 || share === 100) return `${share}%`
  return share < 0.05 ? '<0.1%' : share >= 99.95 && share < 100 ? '>99.9%' : `${share.toFixed(1)}%`
}

/** A bar that fills `share` of `width` columns, to an eighth of one. */
export function bar(share: number, width: number): string {
  const eighths = Math.max(share > 0 ? 1 : 0, Math.round(Math.min(share, 1) * width * 8) || 0)
  return ('█'.repeat(eighths >> 3) + ' ▏▎▍▌▋▊▉'[eighths & 7].trim()).padEnd(width)
}
