import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { offsetsOf, onBench, upTo } from '../support/dirty.ts'
import { packBits } from '../support/handmade.ts'

const WIDTHS = [1, 2, 3, 4, 8, 12, 16, 17, 33]
const bytesOf = (length: number) => fc.uint8Array({ minLength: length, maxLength: length }).map(bytes => [...bytes])
const bitsOf = (flags: boolean[]) => [...packBits(flags.map(Number), 1)]
const picks = (count: number, seeds: number[]) => (count > 0 ? seeds.map(seed => seed % count) : [])

describe.each(WIDTHS)('values of %i bytes', width => {
  test('gather picks them by index', () => {
    const input = fc.tuple(upTo(10, bytesOf(width)), upTo(40, fc.nat()))
    onBench(
      input,
      (bench, [values, seeds]) => {
        const indices = picks(values.length, seeds)
        const output = bench.room(indices.length * width)
        bench.kernels.gather(bench.put(values.flat()), width, bench.words(indices), output, indices.length)
        expect(bench.get(output, indices.length * width)).toEqual(indices.flatMap(index => values[index]))
      },
      20,
    )
  })

  test('spread puts them in the valid slots, and zeros in the others', () => {
    onBench(
      upTo(40, fc.option(bytesOf(width), { freq: 2 })),
      (bench, slots) => {
        const output = bench.room(slots.length * width)
        const validity = bench.put(bitsOf(slots.map(slot => slot !== null)))
        bench.kernels.spread(bench.put(slots.flatMap(slot => slot ?? [])), width, validity, output, slots.length)
        expect(bench.get(output, slots.length * width)).toEqual(slots.flatMap(slot => slot ?? Array(width).fill(0)))
      },
      20,
    )
  })
})

test('spreadOffsets leaves null slots empty', () => {
  onBench(upTo(40, fc.option(fc.string(), { freq: 2 })), (bench, slots) => {
    const output = bench.room(4 * slots.length + 4)
    const offsets = bench.words(offsetsOf(slots.filter(slot => slot !== null)))
    bench.kernels.spreadOffsets(offsets, bench.put(bitsOf(slots.map(slot => slot !== null))), output, slots.length)
    expect(bench.get(output, slots.length + 1, Uint32Array)).toEqual(offsetsOf(slots.map(slot => slot ?? '')))
  })
})

test.each([Uint8Array, Uint16Array])('narrowIndices narrows to %o', Type => {
  const width = Type.BYTES_PER_ELEMENT
  onBench(upTo(50, fc.nat(256 ** width - 1)), (bench, indices) => {
    const output = bench.room(indices.length * width)
    bench.kernels.narrowIndices(bench.words(indices), width, output, indices.length)
    expect(bench.get(output, indices.length, Type)).toEqual(indices)
  })
})

test('fillSequence counts', () => {
  onBench(fc.tuple(fc.nat(), fc.nat(20)), (bench, [first, length]) => {
    const output = bench.room(4 * length)
    bench.kernels.fillSequence(output, length, first)
    expect(bench.get(output, length, Uint32Array)).toEqual(Array.from({ length }, (_, i) => first + i))
  })
})

test('sumLengths does not wrap at 32 bits', () => {
  onBench(upTo(30, fc.integer({ min: 0, max: 2 ** 32 - 1 })), (bench, lengths) => {
    expect(bench.kernels.sumLengths(bench.words(lengths), lengths.length)).toBe(lengths.reduce((a, b) => a + b, 0))
  })
})

describe.each([8, 16, 32])('widenDecimals to %i bytes', width => {
  const littleEndian = (value: bigint, length: number) =>
    Array.from({ length }, (_, i) => Number(BigInt.asUintN(8, value >> BigInt(8 * i))))
  const ofLength = (length: number) =>
    fc
      .tuple(fc.bigInt({ min: -(2n ** 300n), max: 2n ** 300n }), fc.nat(8 * length))
      .map(([value, bits]) => BigInt.asIntN(bits, value))
      .map(value => ({ value, stored: littleEndian(value, length).reverse() }))
  const fixed = fc.integer({ min: 1, max: width + 9 }).chain(n => fc.tuple(fc.constant(n), upTo(3, ofLength(n))))
  const varying = fc.tuple(fc.constant(0), upTo(3, fc.nat(width + 9).chain(ofLength)))

  test('extends the sign, and refuses what does not fit', () => {
    onBench(fc.oneof(fixed, varying), (bench, [storedWidth, decimals]) => {
      const { offsets, data } = bench.arrays(decimals.map(({ stored }) => stored))
      const output = bench.room(decimals.length * width)
      const status = bench.kernels.widenDecimals(data, storedWidth, offsets, width, output, decimals.length)
      const fits = decimals.every(({ value }) => BigInt.asIntN(8 * width, value) === value)
      expect(status < 0 ? null : bench.get(output, decimals.length * width)).toEqual(
        fits ? decimals.flatMap(({ value }) => littleEndian(value, width)) : null,
      )
    })
  })
})

describe('levels', () => {
  const entries = upTo(80, fc.record({ definition: fc.nat(5), repetition: fc.nat(3) }))
  const nesting = fc.record({ entries, isFlat: fc.boolean(), depth: fc.nat(3), slotLevel: fc.nat(3), more: fc.nat(2) })
  const putLevels = (bench, { entries, isFlat }) => [
    bench.put(entries.map(entry => entry.definition)),
    isFlat ? 0 : bench.put(entries.map(entry => entry.repetition)),
    entries.length,
  ]
  const reaches = (entry, isFlat, depth, level) => entry.definition >= level && (isFlat || entry.repetition <= depth)

  test('countAtMaximum counts, and notices a level above the maximum', () => {
    const input = fc.tuple(upTo(100, fc.nat(250)), fc.nat(250), fc.boolean())
    onBench(input, (bench, [seeds, maximum, isDamaged]) => {
      const levels = seeds.map(seed => (seed % 2 ? maximum : seed % (maximum + 1)))
      if (isDamaged) levels.splice(seeds[0] % levels.length || 0, 0, maximum + 1)
      const expected = isDamaged ? -1 : levels.filter(level => level === maximum).length
      expect(bench.kernels.countAtMaximum(bench.put(levels), levels.length, maximum)).toBe(expected)
    })
  })

  test('countAtMaximum counts past what a byte lane holds', () => {
    onBench(
      fc.integer({ min: 4000, max: 20_000 }),
      (bench, count) => {
        expect(bench.kernels.countAtMaximum(bench.put(new Uint8Array(count).fill(1)), count, 1)).toBe(count)
      },
      20,
    )
  })

  test('countAtLeast counts the levels that reach one', () => {
    onBench(fc.tuple(upTo(100, fc.nat(4)), fc.nat(5)), (bench, [levels, least]) => {
      const expected = levels.filter(level => level >= least).length
      expect(bench.kernels.countAtLeast(bench.put(levels), levels.length, least)).toBe(expected)
    })
  })

  test('measureRows stops at the start of a row', () => {
    onBench(fc.tuple(upTo(80, fc.nat(2)), fc.nat(30)), (bench, [levels, rowCount]) => {
      const starts = [...levels.keys()].filter(i => levels[i] === 0)
      expect(bench.kernels.measureRows(bench.put(levels), levels.length, rowCount)).toBe(
        starts[rowCount] ?? levels.length,
      )
      expect(bench.kernels.lastRowCount()).toBe(Math.min(rowCount, starts.length))
    })
  })

  test('buildValidity has a bit for each slot', () => {
    onBench(
      nesting,
      (bench, input) => {
        const { entries, isFlat, depth, slotLevel, more } = input
        const slots = entries.filter(entry => reaches(entry, isFlat, depth, slotLevel))
        const flags = slots.map(entry => entry.definition >= slotLevel + more)
        const output = bench.room(Math.ceil(entries.length / 8))
        const count = bench.kernels.buildValidity(
          ...putLevels(bench, input),
          depth,
          slotLevel,
          slotLevel + more,
          output,
        )
        expect(count).toBe(flags.length)
        expect(bench.get(output, Math.ceil(count / 8))).toEqual(bitsOf(flags))
      },
      200,
    )
  })

  test('buildOffsets counts the elements before each slot', () => {
    onBench(
      nesting,
      (bench, input) => {
        const { entries, isFlat, depth, slotLevel, more } = input
        const elementLevel = slotLevel + more + 1
        const expected: number[] = []
        let elements = 0
        for (const entry of entries) {
          if (reaches(entry, isFlat, depth, slotLevel)) expected.push(elements)
          if (reaches(entry, isFlat, depth + 1, elementLevel)) elements++
        }
        const output = bench.room(4 * entries.length + 4)
        const count = bench.kernels.buildOffsets(...putLevels(bench, input), depth, slotLevel, elementLevel, output)
        expect(bench.get(output, count + 1, Uint32Array)).toEqual([...expected, elements])
      },
      200,
    )
  })
})

describe('areUtf8', () => {
  const decoder = new TextDecoder('utf-8', { fatal: true })
  function isUtf8(bytes: number[]): boolean {
    try {
      decoder.decode(Uint8Array.from(bytes))
      return true
    } catch {
      return false
    }
  }
  const check = (bench, arrays: number[][]) => {
    const { offsets, data } = bench.arrays(arrays)
    expect(Boolean(bench.kernels.areUtf8(offsets, data, arrays.length))).toBe(arrays.every(isUtf8))
  }

  test('agrees with TextDecoder on sequences at the edges of well-formedness', () => {
    const firsts = [
      0x7f, 0x80, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xec, 0xed, 0xee, 0xef, 0xf0, 0xf1, 0xf4, 0xf5, 0xf8,
    ]
    const seconds = [0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0]
    const rests = [[], [0x80], [0x7f], [0xbf, 0xbf], [0x80, 0xc0]]
    onBench(
      fc.nat(130),
      (bench, padding) => {
        const ascii = Array(padding).fill(0x61)
        for (const a of firsts) {
          for (const b of seconds) for (const rest of rests) check(bench, [[...ascii, a, b, ...rest]])
        }
      },
      3,
    )
  })

  test('refuses text that is cut inside a character', () => {
    const piece = fc.oneof(fc.string({ maxLength: 90, size: 'max' }), fc.string({ unit: 'binary' }))
    onBench(fc.tuple(upTo(4, piece), fc.nat(), fc.nat(1)), (bench, [pieces, seed, dropped]) => {
      const bytes = [...Buffer.from(pieces.join(''))]
      const cut = seed % (bytes.length + 1)
      check(bench, [bytes.slice(0, cut), [], bytes.slice(cut, bytes.length - dropped), []])
    })
  })
})
