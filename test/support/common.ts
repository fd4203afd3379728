// What tests of any layer need.
import { expect } from 'vitest'
import { open } from '../../src/index.ts'

/** Matches a `ParquetError`. */
export const failure = (code: string, message: RegExp) =>
  expect.objectContaining({ name: 'ParquetError', code, message: expect.stringMatching(message) })

/** The rows of a file. */
export const readRows = async (source, options = {}, openOptions = {}) =>
  (await open(source, openOptions)).scan(options).toArray()

/** All of `items`, in an array. */
export async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = []
  for await (const item of items) all.push(item)
  return all
}

/** An array of what `make` gives for each index. */
export const times = <Item>(length: number, make: (index: number) => Item) => Array.from({ length }, (_, i) => make(i))

/** The error that `promise` must reject with. */
export const rejection = (promise: Promise<unknown>) =>
  promise.then(
    () => Promise.reject(new Error('nothing was thrown')),
    error => error,
  )

/** `length` consecutive integers. */
export const range = (length: number, start = 0): number[] => Array.from({ length }, (_, i) => start + i)
