// CSV as batches: one pass finds the columns' types, and another makes their vectors.
import { vectorFromValues } from '../column/build/index.ts'
import type { Batch } from '../column/vector.ts'
import { ParquetError, quote, show, usage } from '../error.ts'
import { suggest } from '../options.ts'
import type { Shapes } from '../schema/row-types.ts'
import { Schema } from '../schema/schema.ts'
import { type Field, typeName } from '../schema/types.ts'
import { type Block, blocksOf } from './blocks.ts'
import { CellReader } from './cells.ts'
import type { Input } from './input.ts'
import { declaredFields } from './input.ts'
import { Inputs, type TextInputs } from './inputs.ts'
import type { Layout } from './layout.ts'
import { type CsvOptions, checkCsvOptions } from './options.ts'
import { TEXT, typeOfSpellings } from './spelling.ts'
import type { Cell } from './split.ts'
import { atLine, PAST_THE_SAMPLE, type Reading, TextTable } from './table.ts'

/** The spellings in each column whose inferred type has yet to be checked against the rest of a stream. */
type Unproven = Map<string, number>

const hasText = (cell: Cell): boolean => cell !== null && cell !== ''

function noColumn(name: string, { names }: Pick<Layout, 'names'>): Error {
  return usage(`the file has no column ${quote(name)}${suggest(name, names)}`)
}

/** Refuses a schema that would lose a column of the file, or needs one that the file lacks. */
function checkColumns(layout: Layout, fields: readonly Field[]): void {
  const known = fields.map(field => field.name)
  const [inSchema, inFile] = [new Set(known), new Set(layout.names)]
  const extra = layout.names.find((name, i) => !inSchema.has(name) && !layout.isUnnamed[i])
  if (extra !== undefined) {
    throw usage(`the schema has no field for the file's column ${quote(extra)}${suggest(extra, known)}`)
  }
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
    if (row >= 0) {
      throw new ParquetError(
        'usage',
        `${show(cells[row])} is in a column that has no name in the header, and no field in the schema`,
        { column, row },
      )
    }
  }
  return { kind: 'batch', rowCount, names: fields.map(field => field.name), columns: vectors }
}

function readingOf(inputs: Inputs, options: CsvOptions, schema: Schema, unproven: Unproven = new Map()): Reading {
  async function* batches(): AsyncGenerator<Batch> {
    for (const input of inputs) yield* batchesOf(input)
  }
  async function* batchesOf(input: Input): AsyncGenerator<Batch> {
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

/** What inference has found of a column. */
interface Sighting {
  spellings: number
  /** A column with neither a name nor a value is what a delimiter at the end of each line makes. */
  isKept: boolean
}

/** Adds what `input` holds to `sightings`, which are by name. */
async function survey(
  input: Input,
  options: CsvOptions,
  declared: Map<string, Field>,
  sightings: Map<string, Sighting>,
) {
  let reader: CellReader | undefined
  for await (const { layout, columns } of blocksOf(input, 'infer', options)) {
    reader ??= new CellReader(options, layout.dialect.delimiter)
    for (const [i, name] of layout.names.entries()) {
      const { spellings = declared.has(name) ? TEXT : 0, isKept = declared.has(name) } = sightings.get(name) ?? {}
      const cells = columns[i] ?? []
      sightings.set(name, {
        spellings: reader.spellings(cells, spellings),
        isKept: isKept || !layout.isUnnamed[i] || cells.some(hasText),
      })
    }
    if (input.isSampleFull) break
  }
}

/** Finds the types of the columns that `declared` leaves out. */
async function infer(inputs: Inputs, options: CsvOptions, declared: Map<string, Field>): Promise<Reading> {
  const sightings = new Map<string, Sighting>()
  for (const input of inputs) await survey(input, options, declared, sightings)
  for (const name of declared.keys()) if (!sightings.has(name)) throw noColumn(name, { names: [...sightings.keys()] })
  const unproven: Unproven = new Map()
  const fields = Array.from(sightings, ([name, { spellings }]) => {
    const type = typeOfSpellings(spellings)
    if (inputs.isSampled && type.kind !== 'string') unproven.set(name, spellings)
    return declared.get(name) ?? { name, type, nullable: true }
  })
  const kept = fields.filter(({ name }) => sightings.get(name)?.isKept)
  return readingOf(inputs, options, new Schema(kept.length > 0 ? kept : fields), unproven)
}

/**
 * The rows of a CSV file or stream, as data that `write` accepts. Nothing is read until they, or their schema, are
 * asked for. A column gets a type other than `string` only if that keeps every one of its values.
 */
export function readCsv<S extends Shapes = Shapes>(source: TextInputs, given: CsvOptions<S> = {}): TextTable<S> {
  checkCsvOptions(given)
  const options = { ...given }
  const inputs = new Inputs(source, options)
  const declared = declaredFields(options)
  const prepare = async (): Promise<Reading> =>
    options.schema ? readingOf(inputs, options, options.schema) : infer(inputs, options, declared)
  return new TextTable(inputs, prepare, options.signal)
}
