export { fromHex as decodeBinary } from '../bytes.ts'
