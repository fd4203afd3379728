import fc from 'fast-check'
import { expect, test } from 'vitest'
import { day, hour, month, openDataset, year } from '../../src/dataset/index.ts'
import { encode, open, schema, Timestamp, t } from '../../src/index.ts'
import { bruteForce, comparable, nanosecondsOf } from '../scan/brute-force.ts'
import { randomScan } from '../scan/random-scans.ts'
import { beyondTail, type Random, randomFrom, watchedSource } from '../scan/support.ts'
import { arbitraryValue } from '../support/arbitraries.ts'
import { range } from '../support/common.ts'
import { rowsOf } from './read-support.ts'

const local = { utc: false }

/** A type to read as, and after it the types that files may store for it. */
const FAMILIES = [
  [t.int16(), t.int8(), t.uint8()],
  [t.int32(), t.int16(), t.uint16()],
  [t.int64(), t.int8(), t.int32(), t.uint32()],
  [t.uint64(), t.uint8(), t.uint32()],
  [t.double(), t.int32(), t.uint32(), t.float(), t.float16()],
  [t.float(), t.float16()],
  [t.decimal(9, 3), t.decimal(4, 1), t.decimal(5, 3)],
  [t.decimal(18, 4), t.decimal(9, 4), t.decimal(12, 0)],
  [t.decimal(38, 6), t.decimal(9, 6), t.decimal(18, 2), t.decimal(25, 3)],
  [t.decimal(45, 6), t.decimal(30, 6), t.decimal(5, 0)],
  [t.time('ns'), t.time('ms'), t.time('us')],
  [t.timestamp('ns'), t.timestamp('ms'), t.timestamp('us'), t.int96()],
  [t.timestamp('us', local), t.timestamp('ms', local)],
  [t.int96(), t.timestamp('ms'), t.timestamp('ns')],
  [t.string(), t.enum()],
  [t.boolean()],
  [t.uuid()],
  [t.binary()],
  [t.date()],
]

const isInstant = ({ kind }) => kind === 'timestamp' || kind === 'int96'

function randomValues(random: Random, { field: { type } }, count: number) {
  if (!isInstant(type)) {
    return fc.sample(arbitraryValue({ type, nullable: false }), { seed: random.below(2 ** 31), numRuns: count })
  }
  const tick = { ms: 1_000_000n, us: 1000n }[type.unit] ?? 1n
  return range(count).map(() => Timestamp.fromEpochNanoseconds(BigInt(random.below(2e12) - 1e12) * tick, type))
}

/** A stored value as a row of the wider type has it. */
function widened({ field: { type } }, value) {
  if (type.kind.endsWith('int64')) return BigInt(value)
  if (type.kind === 'double') return Number(value)
  if (type.kind === 'time') return value.padEnd(18, '0')
  if (isInstant(type)) return Timestamp.fromEpochNanoseconds(nanosecondsOf(value), type)
  if (type.kind !== 'decimal') return value
  const [whole, fraction = ''] = value.split('.')
  return `${whole}.${fraction.padEnd(type.scale, '0')}`
}

// A shape is a type to read as, and `store()`, which chooses a file's type and gives pairs of stored and read values.

function leafShape(random: Random) {
  const family = random.pick(FAMILIES)
  const [wanted] = family
  const store = () => {
    const stored = random.pick(family)
    const pool = randomValues(random, stored, random.pick([1, 2, 8]))
    const pairs = pool.map(value => [value, widened(wanted, value)])
    return { stored, next: () => random.pick(pairs) }
  }
  return { wanted, store, fallback: random.chance(0.5) ? randomValues(random, wanted, 1)[0] : undefined }
}

function withNulls(random: Random, { stored, next }) {
  if (random.chance(0.3)) return { stored, next }
  const share = random.pick([0, 0.3, 1])
  return { stored: stored.nullable(), next: () => (random.chance(share) ? [null, null] : next()) }
}

function repeatedShape(random: Random, depth: number) {
  const element = randomShape(random, depth)
  const isMap = random.chance(0.4)
  const store = () => {
    const { stored, next } = withNulls(random, element.store())
    const collect = (items, key) => (isMap ? new Map(items.map((item, i) => [key(i), item])) : items)
    const nextList = () => {
      const pairs = range(random.below(3)).map(next)
      return [Number, BigInt].map((key, side) =>
        collect(
          pairs.map(pair => pair[side]),
          key,
        ),
      )
    }
    return { stored: isMap ? t.map(t.int32(), stored) : t.list(stored), next: nextList }
  }
  const wanted = element.wanted.nullable()
  return { wanted: isMap ? t.map(t.int64(), wanted) : t.list(wanted), store }
}

function structShape(random: Random, depth: number, count = 1 + random.below(3)) {
  const members = range(count).map(id => ({
    name: `c${id}`,
    id,
    hasId: random.chance(0.4),
    ...randomShape(random, depth),
  }))
  const wantedField = ({ name, id, hasId, wanted, fallback }) => {
    const field = (hasId ? wanted.fieldId(id) : wanted).nullable().renamedFrom(`old_${name}`)
    return [name, fallback === undefined ? field : field.default(fallback)]
  }
  const storeMember = ({ name, id, hasId, store }) => {
    const { stored, next } = withNulls(random, store())
    // An id outweighs a name, even that of a sibling.
    if (hasId && random.chance(0.5)) return { name, as: `by_id_${id}`, stored: stored.fieldId(id), next }
    return { name, as: random.pick([name, `old_${name}`]), stored, next }
  }
  const store = () => {
    const present = members.filter(() => random.chance(0.75)).map(storeMember)
    const fields = [...present.map(({ as, stored }) => [as, stored]), ['dropped', t.int32()]].sort(() =>
      random.pick([-1, 1]),
    )
    const next = () => {
      const [stored, read] = [
        { dropped: 1 },
        Object.fromEntries(members.map(each => [each.name, each.fallback ?? null])),
      ]
      for (const each of present) [stored[each.as], read[each.name]] = each.next()
      return [stored, read]
    }
    return { stored: t.struct(fields), fields, next }
  }
  const fields = members.map(wantedField)
  return { wanted: t.struct(fields), fields, store }
}

function randomShape(random: Random, depth: number) {
  if (depth === 0 || random.chance(0.6)) return leafShape(random)
  return random.pick([structShape, structShape, repeatedShape])(random, depth - 1)
}

function trueBounds({ type }, values) {
  const known = values.filter(value => value !== null && !Number.isNaN(value))
  known.sort((a, b) => (comparable(type, a) < comparable(type, b) ? -1 : 1))
  const nanCount = values.filter(Number.isNaN).length
  return { min: known[0], max: known.at(-1), nanCount, nullCount: values.length - known.length - nanCount }
}

const PERIODS = [
  [year, 4, 3e10],
  [month, 7, 3e9],
  [day, 10, 1e8],
  [hour, 13, 4e6],
]

async function randomDataset(random: Random) {
  const shape = structShape(random, 2, 4)
  const [transform, textLength, span] = random.pick(PERIODS)
  const [keyType] = random.pick(FAMILIES)
  const keys = [null, ...randomValues(random, keyType, 3)]
  const wanted = schema([...shape.fields, ['at', t.timestamp('us')], ['key', keyType.nullable()]])
  const files = range(2 + random.below(5)).map(async () => {
    const { fields, next } = shape.store()
    const [start, key] = [random.below(6 * span) - 3 * span, random.pick(keys)]
    const periodOf = time => new Date(time).toISOString().slice(0, textLength).replace('T', '-')
    const pairs = range(random.pick([0, 1, 5, 40])).map(() => {
      const near = start + random.below(span)
      const at = new Date(periodOf(near) === periodOf(start) ? near : start)
      const [stored, read] = next()
      return [
        { ...stored, at },
        { ...read, at: Timestamp.from(at), key },
      ]
    })
    const options = {
      schema: schema([...fields, ['at', t.timestamp()]]),
      rowGroupRows: 16,
      pageRows: 4,
      bloomFilters: ['at'],
    }
    const bytes = await encode(
      pairs.map(pair => pair[0]),
      options,
    )
    const rows = pairs.map(pair => pair[1])
    const bounded = wanted.fields.filter(
      ({ type }) => !['struct', 'list', 'map'].includes(type.kind) && random.chance(0.4),
    )
    const entry = {
      source: random.chance(0.7) ? bytes : watchedSource(beyondTail(bytes), () => {}),
      partition: { key, [`at_${transform('at').transform}`]: periodOf(start) },
      rowCount: random.chance(0.7) ? rows.length : undefined,
      bounds: Object.fromEntries(
        bounded.map(field => [
          field.name,
          trueBounds(
            field,
            rows.map(row => row[field.name]),
          ),
        ]),
      ),
    }
    return { entry, rows }
  })
  const made = await Promise.all(files)
  const entries = made.map(file => file.entry)
  return { schema: wanted, rows: made.flatMap(file => file.rows), entries, partitionBy: [transform('at'), 'key'] }
}

test.each(range(40))('a scan of evolved, partitioned files equals brute force: seed %i', async seed => {
  const random = randomFrom(seed)
  const { schema, rows, entries, partitionBy } = await randomDataset(random)
  const dataset = await openDataset(entries, { schema, partitionBy })
  expect(await rowsOf(dataset)).toEqual(rows)
  expect(await rowsOf(open(await encode(dataset.scan()))), 'a copy').toEqual(rows)
  for (const _ of range(rows.length > 0 ? 8 : 0)) {
    const options = { ...randomScan(random, { schema, rows }), prune: random.chance(0.9) }
    const expected = bruteForce(schema, rows, options)
    expect(await rowsOf(dataset, options)).toEqual(expected)
    expect(await dataset.count(options)).toBe(expected.length)
  }
})

test.each(range(20))('a merged schema is the same in any order of files, and loses nothing: seed %i', async seed => {
  const random = randomFrom(seed)
  const shapes = range(6).map(() => leafShape(random))
  const files = range(4).map(async () => {
    const columns = shapes.map((shape, i) => ({ name: `c${i}`, ...withNulls(random, shape.store()) }))
    const rows = range(5).map(() => columns.map(({ name, next }) => [name, ...next()]))
    const fields = columns.map(({ name, stored }) => [name, stored])
    const bytes = await encode(rows.map(Object.fromEntries), { schema: schema(fields) })
    return { bytes, rows: rows.map(row => Object.fromEntries(row.map(([name, _, read]) => [name, read]))) }
  })
  const made = await Promise.all(files)
  const sources = made.map(file => file.bytes)
  const dataset = await openDataset(sources)
  expect((await openDataset(sources.toReversed())).schema).toEqual(dataset.schema)
  // The merged types may be narrower than the families' widest, so both sides are compared as numbers and instants.
  const comparables = row =>
    shapes.map(({ wanted }, i) =>
      row[`c${i}`] === null ? null : comparable(wanted.field.type, widened(wanted, row[`c${i}`])),
    )
  expect((await rowsOf(dataset)).map(comparables)).toEqual(made.flatMap(file => file.rows).map(comparables))
})
