// Apache Thrift's own compact protocol, driven by a tree of typed values.
import thrift from 'thrift'

const { Int64, TCompactProtocol, TFramedTransport, Thrift } = thrift

/** A value with its type. A struct's is `[id, Node][]`, a list's or set's `Node[]`, and a map's `[Node, Node][]`. */
export interface Node {
  type: 'BOOL' | 'BYTE' | 'I16' | 'I32' | 'I64' | 'DOUBLE' | 'STRING' | 'UUID' | 'LIST' | 'SET' | 'MAP' | 'STRUCT'
  value: unknown
  /** The type of a collection's elements, or of a map's keys and values. */
  of?: Node['type'][]
}

const typeName = code =>
  Object.keys(Thrift.Type)
    .find(name => Thrift.Type[name] === code)
    .replace('I08', 'BYTE')

function toInt64(value: number | bigint) {
  const bytes = Buffer.alloc(8)
  bytes.writeBigInt64BE(BigInt(value))
  return new Int64(bytes)
}

function write(protocol, { type, value, of = [] }: Node): void {
  const codes = of.map(name => Thrift.Type[name])
  const writeAll = nodes => {
    for (const node of nodes) write(protocol, node)
  }
  const writers = {
    BOOL: () => protocol.writeBool(value),
    BYTE: () => protocol.writeByte(value),
    I16: () => protocol.writeI16(value),
    I32: () => protocol.writeI32(value),
    I64: () => protocol.writeI64(toInt64(value)),
    DOUBLE: () => protocol.writeDouble(value),
    STRING: () => protocol.writeBinary(Buffer.from(value)),
    UUID: () => protocol.writeUuid(value),
    LIST: () => protocol.writeListBegin(...codes, value.length) ?? writeAll(value),
    SET: () => protocol.writeSetBegin(...codes, value.length) ?? writeAll(value),
    MAP: () => protocol.writeMapBegin(...codes, value.length) ?? writeAll(value.flat()),
    STRUCT() {
      protocol.writeStructBegin('')
      for (const [id, field] of value) {
        protocol.writeFieldBegin('', Thrift.Type[field.type], id)
        write(protocol, field)
      }
      protocol.writeFieldStop()
      protocol.writeStructEnd()
    },
  }
  writers[type]()
}

function read(protocol, type: Node['type']): Node {
  if (type === 'LIST') {
    const { etype, size } = protocol.readListBegin()
    // In a list, the package's `readBool` gives false for every byte, its own too.
    const readBool = () => ({ type: 'BOOL', value: protocol.readByte() === 1 })
    const readElement = etype === Thrift.Type.BOOL ? readBool : () => read(protocol, typeName(etype))
    return { type, of: [typeName(etype)], value: Array.from({ length: size }, readElement) }
  }
  const readers = {
    BOOL: () => protocol.readBool(),
    BYTE: () => protocol.readByte(),
    I16: () => protocol.readI16(),
    I32: () => protocol.readI32(),
    I64: () => Number(protocol.readI64().toBuffer().readBigInt64BE()),
    DOUBLE: () => protocol.readDouble(),
    STRING: () => new Uint8Array(protocol.readBinary()),
    STRUCT() {
      const fields = []
      protocol.readStructBegin()
      for (let field = protocol.readFieldBegin(); field.ftype !== Thrift.Type.STOP; field = protocol.readFieldBegin()) {
        fields.push([field.fid, read(protocol, typeName(field.ftype))])
      }
      protocol.readStructEnd()
      return fields
    },
  }
  return { type, value: readers[type]() }
}

/** The bytes that Apache Thrift writes for `node`. */
export function oracleWrite(node: Node): Uint8Array {
  const parts = []
  write(new TCompactProtocol({ write: part => parts.push(part) }), node)
  return new Uint8Array(Buffer.concat(parts))
}

/** The struct that Apache Thrift reads from `bytes`. Parquet has no sets, maps or UUIDs to read. */
export const oracleRead = (bytes: Uint8Array): Node =>
  read(new TCompactProtocol(new TFramedTransport(Buffer.from(bytes))), 'STRUCT')
