import { expect, test } from 'vitest'
import { encode, open, schema, t } from '../../src/index.ts'

function randomOf(seed) {
  let state = seed
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0
    return state / 2 ** 32
  }
}

/** The greatest share of the row groups whose bounds admit one of the column's values. */
function worstShare(rows, column, rowGroupRows) {
  const bounds = []
  for (let start = 0; start < rows.length; start += rowGroupRows) {
    const values = rows.slice(start, start + rowGroupRows).map(row => row[column])
    values.sort((a, b) => Number(a > b) - Number(a < b))
    bounds.push([values[0], values.at(-1)])
  }
  // The count can only rise at a row group's least value.
  const counts = bounds.map(([point]) => bounds.filter(([min, max]) => min <= point && point <= max).length)
  return Math.max(...counts) / bounds.length
}

const SHAPES = {
  'a huge range beside a tiny skewed one': (random, id) => ({
    a: 1_700_000_000_000_000n + BigInt(id) * 999_983n,
    b: random() ** 6 * 1e-3,
  }),
  'names that come in a cycle beside a heavy tail': (random, id) => ({
    a: `service-${id % 128}`,
    b: Math.floor(100 / random() ** 2),
  }),
  'negative numbers beside frequent values': random => ({
    a: Math.log(random()),
    b: Math.floor(random() ** 2 * 400),
  }),
}

test.each(Object.keys(SHAPES))('a point query keeps at most a fifth of 256 row groups: %s', async shape => {
  const random = randomOf(7)
  const rowGroupRows = 200
  const rows = Array.from({ length: 256 * rowGroupRows }, (_, id) => ({ id, ...SHAPES[shape](random, id) }))
  const file = await open(await encode(rows, { zOrderBy: ['a', 'b'], rowGroupRows, sortMemoryBytes: 2 ** 22 }))
  const written = await file.scan().toArray()
  expect(file.rowGroups).toHaveLength(256)
  expect(new Set(written.map(row => row.id)).size).toBe(rows.length)
  expect(written.every(({ id, a, b }) => a === rows[id].a && b === rows[id].b)).toBe(true)
  expect(worstShare(written, 'a', rowGroupRows)).toBeLessThanOrEqual(0.2)
  expect(worstShare(written, 'b', rowGroupRows)).toBeLessThanOrEqual(0.2)
})

test('follows the curve on a grid, with nulls as the greatest value', async () => {
  const steps = [-5, 0, 1000, null]
  const rows = steps.flatMap((y, row) => steps.map((x, column) => ({ x, y, cell: 4 * row + column })))
  const file = await open(await encode(rows.toReversed(), { zOrderBy: ['y', 'x'] }))
  const cells = (await file.scan().toArray()).map(row => row.cell)
  expect(cells).toEqual([0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15])
})

test('takes more columns than a code has room for in full, and no rows', async () => {
  const zOrderBy = [...'abcdef']
  const rows = Array.from({ length: 64 }, (_, id) =>
    Object.fromEntries(zOrderBy.map((c, i) => [c, (id >> (5 - i)) & 1])),
  )
  expect(await (await open(await encode(rows.toReversed(), { zOrderBy }))).scan().toArray()).toEqual(rows)
  const empty = await encode([], { schema: schema({ a: t.int32(), b: t.string() }), zOrderBy: ['a', 'b'] })
  expect((await open(empty)).rowCount).toBe(0)
})
