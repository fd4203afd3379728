// JSON Lines as batches: one pass finds the fields and their types, and another makes their vectors.

import { batchFromRows } from '../column/build/index.ts'
import type { Batch } from '../column/vector.ts'
import { corrupt, ParquetError, quote, show } from '../error.ts'
import { isRecord } from '../objects.ts'
import { checkKeys } from '../options.ts'
import type { Shapes } from '../schema/row-types.ts'
import { Schema } from '../schema/schema.ts'
import { childFields, type Field } from '../schema/types.ts'
import { declaredFields, type Input, type Progress, TEXT_OPTIONS, type TextOptions } from './input.ts'
import { Inputs, type TextInputs } from './inputs.ts'
import { Shape } from './json-shape.ts'
import { jsonConversions, parseJson } from './json-values.ts'
import { atLine, type Reading, TextTable } from './table.ts'

/** The options of `readJsonLines`. */
export type JsonLinesOptions<S extends Shapes = Shapes> = TextOptions<S>

/** Rows, and the line of each. */
interface Run {
  rows: unknown[]
  lines: number[]
}

const RUN_LENGTH = 2 ** 16

/** The most slots, rows times fields, in a batch. Short lines may stand for wide rows. */
const BATCH_SLOTS = 2 ** 20

const ONE_OBJECT = 'JSON Lines has one whole object on each line'

function adviceOn(invalid: string): string {
  if (invalid.includes('\0')) return 'if the file is UTF-16, set the encoding option'
  if (/[:,[] ?(NaN|-?Infinity)[,}\]]/.test(invalid)) return 'JSON has no NaN or Infinity, so write null or a string'
  return /}\r{/.test(invalid) ? 'lines must end in a line feed, not in a carriage return alone' : ONE_OBJECT
}

function parseLine(text: string, line: number, keepsPoints: boolean): unknown {
  let row: unknown
  try {
    row = parseJson(text, keepsPoints)
  } catch (cause) {
    const reason = quote((cause as Error).message)
      .slice(1, -1)
      .replaceAll('\\"', '"')

    throw new ParquetError('corrupt', `line ${line} is not valid JSON (${reason}); ${adviceOn(text)}`, { cause })
  }
  if (!isRecord(row)) throw corrupt(`line ${line} holds ${show(JSON.parse(text))}, but ${ONE_OBJECT}`)
  return row
}

async function* runsOf(input: Input, phase: Progress['phase'], keepsPoints: boolean): AsyncGenerator<Run> {
  let [rest, line, length] = ['', 1, 0]
  let run: Run = { rows: [], lines: [] }
  let hasBegun = false
  const add = (text: string): void => {
    input.checkRowLength(text.length, line)
    if (/\S/.test(text)) {
      run.rows.push(parseLine(text, line, keepsPoints))
      run.lines.push(line)
    }
    line++
  }
  for await (const chunk of input.text(phase)) {
    if (!hasBegun && /^\s*\[/.test(chunk)) {
      throw corrupt(`the input begins with a JSON array, but ${ONE_OBJECT}; jq -c '.[]' converts an array of objects`)
    }
    hasBegun ||= /\S/.test(chunk)
    const texts = chunk.split('\n')
    texts[0] = rest + texts[0]
    rest = texts.pop() as string
    for (const text of texts) add(text)
    input.checkRowLength(rest.length, line)
    length += chunk.length
    if (length < RUN_LENGTH || run.rows.length === 0) continue
    yield run
    run = { rows: [], lines: [] }
    length = 0
  }
  add(rest)
  yield run
}

function addRows(shape: Shape, { rows, lines }: Run): void {
  let i = 0
  try {
    for (; i < rows.length; i++) shape.add(rows[i])
  } catch (error) {
    throw atLine(error, () => lines[i])
  }
}

const allFields = (fields: readonly Field[]): Field[] =>
  fields.flatMap(field => [field, ...allFields(childFields(field.type))])

/** `unproven` is the shape that was inferred from only the start of the input. */
function readingOf(inputs: Inputs, schema: Schema, unproven?: Shape): Reading {
  const fields = allFields(schema.fields)
  const step = Math.ceil(BATCH_SLOTS / fields.length)
  async function* batches(): AsyncGenerator<Batch> {
    for (const input of inputs) yield* batchesOf(input)
  }
  async function* batchesOf(input: Input): AsyncGenerator<Batch> {
    for await (const run of runsOf(input, 'read', false)) {
      if (unproven) addRows(unproven, run)
      for (let start = 0; start < run.rows.length; start += step) {
        try {
          yield batchFromRows(schema.fields, run.rows.slice(start, start + step), start, jsonConversions)
        } catch (error) {
          throw atLine(error, row => run.lines[row])
        }
      }
    }
  }
  return { schema, batches }
}

async function infer(inputs: Inputs, declared: Map<string, Field>): Promise<Reading> {
  const shape = new Shape()
  for (const name of declared.keys()) shape.ignore(name)
  for (const input of inputs) {
    for await (const run of runsOf(input, 'infer', true)) {
      addRows(shape, run)
      if (input.isSampleFull) break
    }
  }
  const fields = shape.settle().map(field => declared.get(field.name) ?? field)
  if (fields.length === 0) {
    throw corrupt('the input has no keys, so it has no columns; give the schema option to accept that')
  }
  return readingOf(inputs, new Schema(fields), inputs.isSampled ? shape : undefined)
}

/** A table of JSON objects, which is read `as` a given schema, or else by `infer` with the types that are declared. */
export function jsonTable<S extends Shapes>(
  source: TextInputs,
  given: TextOptions<S>,
  as: (inputs: Inputs, schema: Schema) => Reading,
  infer: (inputs: Inputs, declared: Map<string, Field>) => Promise<Reading>,
): TextTable<S> {
  checkKeys(given, TEXT_OPTIONS)
  const options = { ...given }
  const inputs = new Inputs(source, options)
  const declared = declaredFields(options)
  const prepare = async (): Promise<Reading> => (options.schema ? as(inputs, options.schema) : infer(inputs, declared))
  return new TextTable(inputs, prepare, options.signal)
}

/**
 * The rows of a JSON Lines file or stream, as data that `write` accepts. Nothing is read until they, or their schema,
 * are asked for. Objects become structs and arrays lists, and every number keeps its digits.
 */
export function readJsonLines<S extends Shapes = Shapes>(
  source: TextInputs,
  given: JsonLinesOptions<S> = {},
): TextTable<S> {
  return jsonTable(source, given, readingOf, infer)
}
