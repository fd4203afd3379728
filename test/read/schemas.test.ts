import { describe, expect, test } from 'vitest'
import { open } from '../../src/index.ts'
import { failure, readRows } from '../support/common.ts'
import { group, handmade, leaf, oneColumn } from '../support/handmade.ts'
import { LIST, MAP, readX } from './support.ts'

const int = (name: string, repetition = 'REQUIRED') => leaf(name, 'INT32', repetition)
const pair = { pages: [{ values: [1, 2], repetitions: [0, 1] }] }
const fileOf = (schema, columns) => handmade({ schema, rowGroups: [{ columns }] })

describe('older lists', () => {
  const list = repeated => group('x', 'OPTIONAL', [repeated], LIST)

  test.each([
    ['a bare repeated leaf', int('x', 'REPEATED'), [1, 2]],
    ['a bare repeated group', group('x', 'REPEATED', [int('a')]), [{ a: 1 }, { a: 2 }]],
    ['a repeated leaf', list(int('array', 'REPEATED')), [1, 2]],
    ['a group named array', list(group('array', 'REPEATED', [int('a')])), [{ a: 1 }, { a: 2 }]],
    ['a group named after the list', list(group('x_tuple', 'REPEATED', [int('a')])), [{ a: 1 }, { a: 2 }]],
    ["Hive's names", list(group('bag', 'REPEATED', [int('array_element', 'OPTIONAL')])), [1, 2]],
    ['a list in a list', list(group('array', 'REPEATED', [int('array', 'REPEATED')], LIST)), [[1], [2]]],
    ['a group of one repeated field', list(group('g', 'REPEATED', [int('a', 'REPEATED')])), [{ a: [1] }, { a: [2] }]],
  ])('%s', async (_, field, expected) => {
    expect(await readX(fileOf([field], [pair]))).toEqual([expected])
  })

  test('a group of two fields', async () => {
    const field = list(group('element', 'REPEATED', [int('a'), int('b')]))
    expect(await readX(fileOf([field], [pair, pair]))).toEqual([[1, 2].map(n => ({ a: n, b: n }))])
  })

  test('null and empty differ in two levels', async () => {
    const pages = [{ values: [1], definitions: [0, 1, 2] }]
    expect(await readX(oneColumn(list(int('array', 'REPEATED')), pages))).toEqual([null, [], [1]])
  })
})

describe('older maps', () => {
  const KEY_VALUE = { convertedType: 'MAP_KEY_VALUE' }
  const expected = [new Map([1, 2].map(n => [n, n]))]

  test.each([
    ['other names', MAP, {}, 'REQUIRED'],
    ['MAP_KEY_VALUE on the entries', MAP, KEY_VALUE, 'REQUIRED'],
    ['MAP_KEY_VALUE in the place of MAP', KEY_VALUE, {}, 'REQUIRED'],
    ['optional keys', MAP, {}, 'OPTIONAL'],
  ])('%s', async (_, outer, inner, keys) => {
    const field = group('x', 'OPTIONAL', [group('map', 'REPEATED', [int('k', keys), int('v')], inner)], outer)
    expect(await readX(fileOf([field], [pair, pair]))).toEqual(expected)
  })

  test('no values', async () => {
    const field = group('x', 'OPTIONAL', [group('key_value', 'REPEATED', [int('key')])], MAP)
    expect(await readX(fileOf([field], [pair]))).toEqual([new Map([1, 2].map(n => [n, null]))])
  })
})

describe('names', () => {
  const fileWith = (names: string[]) =>
    fileOf(
      names.map(name => int(name)),
      names.map((_, i) => ({ pages: [{ values: [i] }] })),
    )

  test('that repeat are numbered, so that no column is hidden', async () => {
    expect(await readRows(fileWith(['a', 'a', 'a_1', 'a']))).toEqual([{ a: 0, a_2: 1, a_1: 2, a_3: 3 }])
  })

  test('may be anything, and the schema keeps their order', async () => {
    const names = ['__proto__', 'constructor', '2', '1', '', '"}; throw 1 //', '\u2028\\']
    const file = await open(fileWith(names))
    const [row] = await file.scan().toArray()
    expect(file.schema.fields.map(field => field.name)).toEqual(names)
    expect(names.map(name => Object.getOwnPropertyDescriptor(row, name)?.value)).toEqual([...names.keys()])
    expect(Object.getPrototypeOf(row)).toBe(Object.prototype)
  })
})

test('a group without fields stores nothing, and is null', async () => {
  const empty = group('empty', 'OPTIONAL', [])
  const file = fileOf(
    [empty, group('x', 'OPTIONAL', [empty, int('a')])],
    [{ pages: [{ values: [1], definitions: [1, 0] }] }],
  )
  expect(await readRows(file)).toEqual([
    { empty: null, x: { empty: null, a: 1 } },
    { empty: null, x: null },
  ])
})

test('a file may have no columns, no row groups, or row groups without rows', async () => {
  expect(await readRows(handmade({ schema: [] }))).toEqual([])
  expect(await readRows(handmade({ schema: [int('x')] }))).toEqual([])
  const rowGroups = [[{ pages: [] }], [], [{ pages: [{ values: [1] }] }], [{ pages: [{ values: [] }] }]]
  expect(await readX(handmade({ schema: [int('x')], rowGroups: rowGroups.map(columns => ({ columns })) }))).toEqual([1])
})

test('nesting is limited', async () => {
  const field = Array.from({ length: 150 }).reduce(inner => group('g', 'OPTIONAL', [inner]), int('x'))
  const file = oneColumn(field, [{ values: [1] }])
  await expect(open(file)).rejects.toThrow(failure('limit', /nestingDepth/))
  const rows = await readRows(file, {}, { limits: { nestingDepth: 200 } })
  expect(JSON.stringify(rows)).toBe(`[${'{"g":'.repeat(150)}{"x":1}${'}'.repeat(150)}]`)
})
