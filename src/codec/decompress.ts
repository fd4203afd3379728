import { corrupt, ParquetError, show, unsupported, usage } from '../error.ts'
import { type ReadHeap, readKernels } from '../kernels/read.ts'
import { checkInteger } from '../options.ts'
import { loadGzip } from './library-decompressors.node.ts'

/**
 * Decompresses from one buffer of a heap into another, each followed by slack. Never allocates in the heap.
 * Throws a `corrupt` error unless exactly `outputLength` bytes come out.
 */
export type Decompress = (
  heap: ReadHeap,
  input: number,
  inputLength: number,
  output: number,
  outputLength: number,
) => void

/** A library's decompressor. It throws on damage, and soon after it has made more than `limit` bytes. */
export type LibraryDecompress = (input: Uint8Array, limit: number, heap: ReadHeap) => Uint8Array

function damaged(codec: string, outputLength: number, cause?: unknown): ParquetError {
  const reason = `the ${codec} data is damaged: it does not decompress to the stated ${outputLength} bytes`
  return new ParquetError('corrupt', reason, { cause })
}

function fromKernel(codec: string, kernel: 'snappyDecompress'): Decompress {
  return (heap, input, inputLength, output, outputLength) => {
    if (heap.kernels[kernel](input, inputLength, output, outputLength) !== outputLength)
      throw damaged(codec, outputLength)
  }
}

function fromLibrary(codec: string, library: LibraryDecompress): Decompress {
  return (heap, input, inputLength, output, outputLength) => {
    let bytes: Uint8Array
    try {
      bytes = library(heap.view(input, inputLength), outputLength, heap)
    } catch (cause) {
      throw damaged(codec, outputLength, cause)
    }
    if (bytes.length !== outputLength) throw damaged(codec, outputLength)
    heap.u8.set(bytes, output)
  }
}

const copy: Decompress = (heap, input, inputLength, output, outputLength) => {
  if (inputLength !== outputLength)
    throw corrupt(`uncompressed data has ${inputLength} bytes, not the stated ${outputLength}`)
  heap.u8.copyWithin(output, input, input + inputLength)
}

function create(codec: string): Decompress | Promise<Decompress> {
  switch (codec) {
    case 'UNCOMPRESSED':
      return copy
    case 'SNAPPY':
      return fromKernel(codec, 'snappyDecompress')
    case 'GZIP':
      return loadGzip().then(library => fromLibrary(codec, library))
    default:
      throw unsupported(`the compression codec ${show(codec)} is not supported`)
  }
}

const ready = /* @__PURE__ */ new Map<string, Decompress>()

/** The decompressor for a codec, by its name in the specification. A promise only while a library has yet to load. */
export function decompressorFor(codec: string): Decompress | Promise<Decompress> {
  const known = ready.get(codec)
  if (known) return known
  const remember = (decompressor: Decompress): Decompress => {
    ready.set(codec, decompressor)
    return decompressor
  }
  const created = create(codec)
  return typeof created === 'function' ? remember(created) : created.then(remember)
}

/** Decompresses a page's bytes, which must come to exactly `uncompressedSize`. `codec` is a name such as `'SNAPPY'`. */
export async function decompress(codec: string, bytes: Uint8Array, uncompressedSize: number): Promise<Uint8Array> {
  if (!(bytes instanceof Uint8Array)) throw usage(`bytes must be a Uint8Array, not ${show(bytes)}`)
  checkInteger('uncompressedSize', uncompressedSize ?? null)
  await readKernels.load()
  const decompressor = await decompressorFor(codec)
  return readKernels.run(arena => {
    const output = arena.allocate(uncompressedSize)
    decompressor(arena.heap, arena.load(bytes), bytes.length, output, uncompressedSize)
    return arena.heap.copy(output, uncompressedSize)
  })
}
