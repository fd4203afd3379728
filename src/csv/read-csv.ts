// CSV as batches: one pass finds the columns' types, and another makes their vectors.
import { vectorFromValues } from '../column/build/index.ts'
import type { Batch } from '../column/vector.ts'
import { ParquetError, quote, show, usage } from '../error.ts'
import { suggest } from '../options.ts'
import { schema } from '../schema/builder.ts'
import type { Shapes } from '../schema/row-types.ts'
import { Schema } from '../schema/schema.ts'
import { type Field, typeName } from '../schema/types.ts'
import { type Block, blocksOf } from './blocks.ts'
import { CellReader } from './cells.ts'
import { Input, type TextInput } from './input.ts'
import type { Layout } from './layout.ts'
import { type CsvOptions, checkCsvOptions } from './options.ts'
import { TEXT, typeOfSpellings } from './spelling.ts'
import type { Cell } from './split.ts'
import { atLine, PAST_THE_SAMPLE, type Reading, TextTable } from './table.ts'

/** The spellings in each column whose inferred type has yet to be checked against the rest of a stream. */
type Unproven = Map<string, number>

const hasText = (cell: Cell): boolean => cell !== null && cell !== ''

function noColumn(name: string, { names }: Layout): Error {
  return usage(`the file has no column ${quote(name)}${suggest(name, names)}`)
}

/** Refuses a schema that would lose a column of the file, or needs one that the file lacks. */
function checkColumns(layout: Layout, fields: readonly Field[]): void {
  const known = fields.map(field => field.name)
  const [inSchema, inFile] = [new Set(known), new Set(layout.names)]
  const extra = layout.names.find((name, i) => !inSchema.has(name) && !layout.isUnnamed[i])
  if (extra !== undefined)
    throw usage(`the schema has no field for the file's column ${quote(extra)}${suggest(extra, known)}`)
  const missing = fields.find(field => !inFile.has(field.name) && !field.nullable && field.default === undefined)
  if (missing) throw noColumn(missing.name, layout)
}

/** Refuses a cell that inference would have given another type, had it seen it. */
function checkFit({ name, type }: Field, cells: Cell[], seen: number, reader: CellReader): void {
  const fits = (spellings: number): boolean => typeName(typeOfSpellings(seen | spellings)) === typeName(type)
  if (fits(reader.spellings(cells, 0))) return
  const row = cells.findIndex(cell => !fits(reader.spelling(cell)))
  throw new ParquetError(
    'usage',
    `${show(cells[row])} does not fit ${typeName(type)}, which was inferred from ${PAST_THE_SAMPLE}`,
    { column: name, row },
  )
}

function batchOf(
  { layout, rowCount, columns }: Block,
  fields: readonly Field[],
  unproven: Unproven,
  reader: CellReader,
): Batch {
  const unread = new Map(layout.names.map((name, i) => [name, columns[i]]))
  const vectors = fields.map(field => {
    const [cells, seen] = [unread.get(field.name), unproven.get(field.name)]
    if (!cells) return vectorFromValues(field, new Array(rowCount))
    unread.delete(field.name)
    if (seen !== undefined) checkFit(field, cells, seen, reader)
    return reader.vector(field, cells)
  })
  for (const [column, cells] of unread) {
    const row = cells.findIndex(hasText)
    if (row >= 0)
      throw new ParquetError(
        'usage',
        `${show(cells[row])} is in a column that has no name in the header, and no field in the schema`,
        { column, row },
      )
  }
  return { kind: 'batch', rowCount, names: fields.map(field => field.name), columns: vectors }
}

function readingOf(input: Input, options: CsvOptions, schema: Schema, unproven: Unproven = new Map()): Reading {
  async function* batches(): AsyncGenerator<Batch> {
    let reader: CellReader | undefined
    for await (const block of blocksOf(input, 'read', options)) {
      if (!reader) checkColumns(block.layout, schema.fields)
      reader ??= new CellReader(options, block.layout.dialect.delimiter)
      try {
        if (block.rowCount > 0) yield batchOf(block, schema.fields, unproven, reader)
      } catch (error) {
        throw atLine(error, block.lineOf)
      }
    }
  }
  return { schema, batches }
}

/** Finds the types of the columns that `declared` leaves out. */
async function infer(input: Input, options: CsvOptions, declared: Map<string, Field>): Promise<Reading> {
  let found: { layout: Layout; reader: CellReader; seen: number[]; isKept: boolean[] } | undefined
  for await (const { layout, columns } of blocksOf(input, 'infer', options)) {
    if (!found) {
      for (const name of declared.keys()) if (!layout.names.includes(name)) throw noColumn(name, layout)
      const seen = layout.names.map(name => (declared.has(name) ? TEXT : 0))
      // A column with neither a name nor a value is what a delimiter at the end of each line makes.
      const isKept = layout.names.map((name, i) => !layout.isUnnamed[i] || declared.has(name))
      found = { layout, reader: new CellReader(options, layout.dialect.delimiter), seen, isKept }
    }
    const { reader, seen, isKept } = found
    columns.forEach((cells, i) => {
      seen[i] = reader.spellings(cells, seen[i])
      isKept[i] ||= cells.some(hasText)
    })
    if (input.isSampleFull) break
  }
  const { layout, seen, isKept } = found as NonNullable<typeof found>
  const unproven: Unproven = new Map()
  const fields = layout.names.map((name, i) => {
    const type = typeOfSpellings(seen[i])
    if (input.isSampleFull && type.kind !== 'string') unproven.set(name, seen[i])
    return declared.get(name) ?? { name, type, nullable: true }
  })
  return readingOf(
    input,
    options,
    new Schema(isKept.includes(true) ? fields.filter((_, i) => isKept[i]) : fields),
    unproven,
  )
}

/**
 * The rows of a CSV file or stream, as data that `write` accepts. Nothing is read until they, or their schema, are
 * asked for. A column gets a type other than `string` only if that keeps every one of its values.
 */
export function readCsv<S extends Shapes = Shapes>(source: TextInput, given: CsvOptions<S> = {}): TextTable<S> {
  checkCsvOptions(given)
  const options = { ...given }
  const input = new Input(source, options)
  const declared = new Map((options.types ? schema(options.types).fields : []).map(field => [field.name, field]))
  const prepare = async (): Promise<Reading> =>
    options.schema ? readingOf(input, options, options.schema) : infer(input, options, declared)
  return new TextTable(input, prepare, options.signal)
}
