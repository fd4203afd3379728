// Users' text, made safe to print. A terminal obeys control characters, and bidirectional ones reorder what follows.

const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu

/** Those of `UNSAFE` that JSON may hold as they are. */
const UNSAFE_IN_JSON = /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g

const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }

const escaped = (character: string): string =>
  SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`

/** `text` on one line, with JSON's escapes for its control characters. */
export const escapeControls = (text: string): string => text.replace(UNSAFE, escaped)

/** `text` with escapes for all its control characters but line feeds. */
export const escapeLines = (text: string): string => text.split('\n').map(escapeControls).join('\n')

/** JSON that means the same as `json`, and holds nothing that a terminal obeys. */
export const escapeJson = (json: string): string => json.replace(UNSAFE_IN_JSON, escaped)

/** `text` in double quotes, as a string of JSON or of TypeScript. */
export const quoted = (text: string): string => escapeJson(JSON.stringify(text))
