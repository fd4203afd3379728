/** The bytes of an embedded module. A loop in JavaScript, run once and cold, would be a tenth of the start-up time. */
export const decodeBinary = (hex: string): Uint8Array<ArrayBuffer> => Buffer.from(hex, 'hex')
