// The kernels that writing needs.

export { lz4Compress } from './codec/lz4-compress'
export { snappyCompress } from './codec/snappy-compress'
export { crc32 } from './crc32'
export { heapBase } from './memory'
export { allBytesAtMost, allLongsWithin, allShortsAtMost, allWordsWithin, areAscending } from './validate'
