import { expect, test } from 'vitest'
import { Region } from '../../src/kernels/heap.ts'
import { readKernels } from '../../src/kernels/read.ts'

test('a region keeps its contents as it and the memory grow', () => {
  readKernels.run(arena => {
    const region = arena.region()
    region.load(Uint8Array.of(1, 2, 3))
    region.reserve(8_000_000, 3)
    expect([...arena.heap.view(region.pointer, 3)]).toEqual([1, 2, 3])
    expect(region.pointer % 16).toBe(0)
  })
})

test('released memory is used again', () => {
  const first = readKernels.run(arena => arena.allocate(5000))
  expect(readKernels.run(arena => arena.allocate(5001))).toBe(first)
})

test('jobs of different sizes, one after another, take no more than the largest', () => {
  for (const megabytes of [20, 10, 12, 14, 16]) readKernels.run(arena => arena.allocate(megabytes * 2 ** 20))
  expect(readKernels.heap().u8.length).toBeLessThan(40 * 2 ** 20)
})

test('more than a heap can hold is a limit error', () => {
  expect(() => new Region(readKernels.heap()).reserve(2 ** 31)).toThrow(expect.objectContaining({ code: 'limit' }))
})

test('a heap that has grown huge is not handed out again', () => {
  const heap = readKernels.heap()
  new Region(heap).reserve(200 * 2 ** 20)
  expect(readKernels.heap()).not.toBe(heap)
})
