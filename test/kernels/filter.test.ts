import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { onBench, upTo } from '../support/dirty.ts'

const flags = upTo(70, fc.nat(1))
const membership = (passed: number, startsInside: number) => (passed + startsInside) % 2

describe.each([32, 64])('testNumbers at %i bits', bits => {
  const top = 1n << BigInt(bits - 1)
  const pack = (values: bigint[]) => (bits === 64 ? BigInt64Array.from(values) : Int32Array.from(values, Number))
  const number = fc.oneof(fc.bigInt(-top, top - 1n), fc.bigInt(-3n, 3n), fc.constantFrom(-top, top - 1n))
  const ranks = {
    signed: (value: bigint) => value,
    unsigned: (value: bigint) => BigInt.asUintN(bits, value) - top,
    float: (value: bigint) => (value < 0n ? -1n - (value + top) : value),
  }

  test.each(Object.entries(ranks).map(([name, rank], order) => ({ name, rank, order })))(
    'in $name order',
    ({ rank, order }) => {
      const edges = fc.oneof(...[2, 9].map(maxLength => fc.uniqueArray(number, { minLength: 1, maxLength })))
      onBench(
        fc.tuple(upTo(30, number), edges, fc.nat(1)),
        (bench, [others, atEdges, startsInside]) => {
          const values = [...atEdges, ...others]
          const sorted = atEdges.map(rank).sort((a, b) => (a < b ? -1 : 1))
          const mask = bench.room(values.length)
          const [input, set] = [bench.put(pack(values)), bench.put(pack(sorted))]
          bench.kernels.testNumbers(input, bits / 8, order, set, sorted.length, startsInside, mask, values.length)
          expect(bench.get(mask, values.length)).toEqual(
            values.map(value => membership(sorted.filter(edge => edge <= rank(value)).length, startsInside)),
          )
        },
        60,
      )
    },
  )
})

describe('testBytes', () => {
  const byte = fc.constantFrom(0, 1, 0x7f, 0x80, 0xff)
  const asInteger = (bytes: Buffer) =>
    BigInt.asIntN(8 * bytes.length, BigInt(`0x${Buffer.from(bytes).reverse().toString('hex')}`))
  const byValue = (a: Buffer, b: Buffer) => Math.sign(Number(asInteger(a) - asInteger(b)))

  test.each([
    { width: 0, areIntegers: false },
    { width: 3, areIntegers: false },
    { width: 16, areIntegers: false },
    { width: 16, areIntegers: true },
    { width: 32, areIntegers: true },
  ])('%o', ({ width, areIntegers }) => {
    // Alike but for a byte or their length, so that every position gets to decide.
    const value = fc.tuple(fc.nat(20), fc.nat(), byte).map(([length, at, changed]) => {
      const bytes = Buffer.alloc(width || length, 1)
      return bytes.map((usual, i) => (i === at % bytes.length ? changed : usual)) as Buffer
    })
    const compare = areIntegers ? byValue : Buffer.compare
    onBench(
      fc.tuple(upTo(12, value), upTo(6, value), fc.nat(1)),
      (bench, [others, edges, startsInside]) => {
        const values = [...others, ...edges]
        const [input, set] = [bench.arrays(values), bench.arrays(edges.toSorted(compare))]
        const mask = bench.room(values.length)
        const tested = [input.data, width, input.offsets, areIntegers]
        bench.kernels.testBytes(...tested, set.data, set.offsets, edges.length, startsInside, mask, values.length)
        expect(bench.get(mask, values.length)).toEqual(
          values.map(each => membership(edges.filter(edge => compare(edge, each) <= 0).length, startsInside)),
        )
      },
      60,
    )
  })
})

test('combineMasks', () => {
  onBench(fc.tuple(upTo(40, fc.tuple(fc.nat(1), fc.nat(1))), fc.boolean()), (bench, [pairs, isAnd]) => {
    const mask = bench.put(pairs.map(([a]) => a))
    bench.kernels.combineMasks(mask, bench.put(pairs.map(([, b]) => b)), isAnd, pairs.length)
    expect(bench.get(mask, pairs.length)).toEqual(pairs.map(([a, b]) => (isAnd ? a & b : a | b)))
  })
})

test('maskToIndices', () => {
  onBench(flags, (bench, mask) => {
    const indices = bench.room(4 * mask.length)
    const count = bench.kernels.maskToIndices(bench.put(mask), mask.length, indices)
    expect(bench.get(indices, count, Uint32Array)).toEqual([...mask.keys()].filter(row => mask[row]))
  })
})

test('findRuns breaks at each gap', () => {
  const step = fc.oneof({ arbitrary: fc.constant(1), weight: 20 }, fc.integer({ min: 1, max: 100 }))
  onBench(fc.tuple(upTo(150, step), fc.integer({ min: 1, max: 70 })), (bench, [steps, gap]) => {
    const indices: number[] = []
    const expected: number[] = []
    for (const each of steps) {
      const row = (indices.at(-1) ?? -1) + each
      if (indices.length > 0 && each <= gap) expected.pop()
      else expected.push(row)
      expected.push(row + 1)
      indices.push(row)
    }
    const runs = bench.room(8 * indices.length)
    const count = bench.kernels.findRuns(bench.words(indices), indices.length, gap, runs)
    expect(bench.get(runs, 2 * count, Uint32Array)).toEqual(expected)
  })
})

describe.each([true, false])('rows (flat: %s)', isFlat => {
  const MAXIMUM = 3
  const row = fc.record({
    mark: fc.nat(1),
    levels: fc.array(fc.nat(MAXIMUM), { minLength: 1, maxLength: isFlat ? 1 : 4 }),
  })
  const entriesOf = rows =>
    rows.flatMap(({ mark, levels }) => levels.map((level, i) => ({ mark, level, repetition: i })))
  const putLevels = (bench, entries) => [
    bench.put(entries.map(entry => entry.level)),
    isFlat ? 0 : bench.put(entries.map(entry => entry.repetition)),
    entries.length,
  ]

  test('markDefined looks at the first entry of each', () => {
    onBench(
      fc.tuple(upTo(30, row), fc.nat(MAXIMUM), fc.nat(1)),
      (bench, [rows, level, flip]) => {
        const mask = bench.room(rows.length)
        bench.kernels.markDefined(...putLevels(bench, entriesOf(rows)), level, flip, mask)
        expect(bench.get(mask, rows.length)).toEqual(rows.map(({ levels }) => Number(levels[0] >= level) ^ flip))
      },
      50,
    )
  })

  test('selectLevels keeps the marked ones', () => {
    onBench(
      upTo(30, row),
      (bench, rows) => {
        const entries = entriesOf(rows)
        const kept = entries.filter(entry => entry.mark)
        const positions = entries.filter(entry => entry.level === MAXIMUM).flatMap((entry, i) => (entry.mark ? i : []))
        const [definitions, repetitions] = putLevels(bench, entries)
        const [mask, indices] = [bench.put(rows.map(({ mark }) => mark)), bench.room(4 * entries.length)]
        const count = bench.kernels.selectLevels(definitions, repetitions, entries.length, MAXIMUM, mask, indices)
        expect(bench.get(definitions, count)).toEqual(kept.map(entry => entry.level))
        if (!isFlat) expect(bench.get(repetitions, count)).toEqual(kept.map(entry => entry.repetition))
        expect(bench.get(indices, positions.length, Uint32Array)).toEqual(positions)
      },
      50,
    )
  })
})
