// Figures as text, and Markdown tables that print row by row.

/** A number to three significant digits, or to a whole one. */
export function figure(value) {
  const digits = value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 }
  return value.toLocaleString('en-US', digits)
}

/** A multiple, such as `2.5×`. */
export const times = ratio => `${ratio.toFixed(ratio < 2 ? 2 : 1)}×`

/** Bytes as megabytes, without the unit. */
export const megabytes = bytes => figure(bytes / 1e6)

/** A peer's time, and its multiple of ours. */
export const beside = (peer, ours) => `${figure(peer.ms)} (${times(peer.ms / ours.ms)})`

/** Prints a table's title, note and head, and returns the function that prints a row. */
export function table(title, note, head) {
  const print = cells => console.log(`| ${cells.join(' | ')} |`)
  console.log(`\n## ${title}\n\n${note}\n`)
  print(head)
  print(head.map((_, index) => (index === 0 ? '---' : '--:')))
  return print
}
