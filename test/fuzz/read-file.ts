// The ways to read a whole file, chosen at random.
import { geoParquetProblems } from '../../src/geo/index.ts'
import { open } from '../../src/index.ts'
import { checksumMatches, decodeIndices, decodeValues, readFooter, splitPage, verify } from '../../src/low-level.ts'
import type { Random } from './mutate.ts'
import { checkVector, limits, type Outcome } from './oracles.ts'

/** A damaged file can be a valid one of billions of rows. */
const MOST_ROWS = 5000

const VALUES = [
  {},
  { int64: 'number', decimal: 'number', date: 'date', timestamp: 'date', map: 'object', json: 'parsed' },
  { string: 'bytes', timestamp: 'exact' },
  { binary: 'string', geometry: 'geojson' },
]

/** A filter that suits the file as it was. */
function whereOf(random: Random, { schema, rows }) {
  const { name, type } = random.pick(schema.fields)
  const value = random.pick(rows)[name]
  if (type.kind === 'geometry') return { [name]: { bbox: [0, 0, random.below(5), 2] } }
  if (value === null || /list|map|struct|variant|geography/.test(type.kind)) {
    return { [name]: { isNull: random.oneIn(2) } }
  }
  const operator = random.pick(['eq', 'eq', 'ne', 'lt', 'gte', 'in'])
  const test = { [name]: { [operator]: operator === 'in' ? [value] : value } }
  return random.oneIn(4)
    ? { [random.pick(['$or', '$and'])]: [{ $not: test }, whereOf(random, { schema, rows })] }
    : test
}

async function readBatches(scan, outcome: Outcome): Promise<void> {
  for await (const { columns, rowCount } of scan.batches()) {
    for (const vector of columns) checkVector(vector, rowCount)
    outcome.add(columns)
  }
}

async function readChunk(raw, chunk, outcome: Outcome): Promise<void> {
  for (const part of ['offsetIndex', 'columnIndex', 'bloomFilter']) await outcome.attempt(() => raw[part](chunk))
  for await (const page of raw.pages(chunk)) {
    outcome.add(checksumMatches(page))
    const { encoding, values, valueCount, definitionLevels, repetitionLevels } = await splitPage(page, chunk, {
      limits,
    })
    outcome.add([definitionLevels, repetitionLevels])
    if (encoding.endsWith('DICTIONARY')) outcome.add(decodeIndices(values, valueCount, { limits }))
    else outcome.add(decodeValues(chunk.column.type, encoding, values, valueCount, { limits }))
  }
}

async function readLowLevel(source, outcome: Outcome): Promise<void> {
  const raw = await readFooter(source, { limits })
  for (const rowGroup of raw.footer.rowGroups.keys()) {
    for (const column of raw.columns.keys()) {
      await outcome.attempt(() => readChunk(raw, raw.chunk(rowGroup, column), outcome))
    }
  }
}

/** Some reads of `bytes`, which were `sample`'s before they were damaged. */
export function readsOf(random: Random, sample, bytes: Uint8Array) {
  const remote = { size: bytes.length, read: async (offset, length) => bytes.slice(offset, offset + length) }
  const source = random.oneIn(4) ? remote : bytes
  const batchBytes = random.oneIn(6) ? 2000 : limits.batchBytes
  const options = {
    limits: { ...limits, batchBytes },
    verifyChecksums: random.oneIn(2),
    schema: random.oneIn(8) ? sample.schema : undefined,
  }
  const all = { limit: MOST_ROWS, values: random.pick(VALUES) }
  const some = { ...all, where: whereOf(random, sample), prune: !random.oneIn(5) }
  const slice = {
    offset: random.below(sample.rows.length),
    limit: 1 + random.below(40),
    columns: [random.pick(sample.schema.fields).name],
  }
  const last = random.pick([
    (file, outcome) => readBatches(file.scan({ ...some, ...slice }), outcome),
    file => file.scan(slice).toArray(),
    file => file.scan(some).count(),
    async file => String(await file.scan(some).explain()),
    file => [String(file.schema), file.schema.toJSON(), geoParquetProblems(file)],
  ])
  const other = random.pick([readLowLevel, () => verify(source, { limits }), undefined, undefined])
  return async (outcome: Outcome) => {
    if (other) await outcome.attempt(() => other(source, outcome))
    const file = await outcome.attempt(() => open(source, options))
    if (!file) return
    await outcome.attempt(() => readBatches(file.scan(all), outcome))
    await outcome.attempt(() => file.scan(all).toArray())
    await outcome.attempt(() => file.scan(some).toArray())
    await outcome.attempt(() => last(file, outcome))
  }
}
